package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/dataset"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/model"
)

// runGraph writes the dataset of a kbcen model.
func (f *datasetFlags) runGraph(cmd *cobra.Command, questions []eval.Question, passages []document.Passage) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	graph := concept.Merge(passages)
	if len(graph.Edges) == 0 {
		return errors.New("there are no triples in the knowledge")
	}
	d, err := dataset.NewGraph(ctx, questions)
	if err != nil {
		return err
	}
	var captions map[string]string
	if f.captions != "" {
		if captions, err = dataset.ReadCaptions(f.captions); err != nil {
			return err
		}
	}
	if !cmd.Flags().Changed("model") {
		f.name = model.KBCENParts
	}
	name, err := f.local(ctx, f.name, stderr)
	if err != nil {
		return err
	}
	src, err := model.ParseSource(name)
	if err != nil {
		return err
	}
	if d.Parts, err = model.Untrained(ctx, src, stderr); err != nil {
		return err
	}
	f.options.KeepFeatures = true
	f.options.Threads = 1 // a photo on each core gets most done
	m, err := f.open(ctx, model.Everything, stderr)
	if err != nil {
		return err
	}
	defer m.Close()
	if d.Lexicon, err = f.lexicon(ctx, m, func() []string { return dataset.ConceptVocabulary(graph) }, stderr); err != nil {
		return err
	}
	more, err := m.EmbedWords(ctx, d.Lexicon.Lacking(grounding.Subjects(graph)))
	if err != nil {
		return err
	}
	seen, err := dataset.Observe(ctx, d.Images(), m.Observe, progress(stderr, "looking at photos"))
	if err != nil {
		return err
	}
	if err := d.Pose(ctx, passages, graph, more, seen, captions); err != nil {
		return err
	}
	if err := d.Write(f.dir); err != nil {
		return err
	}
	result := struct {
		Questions int `json:"questions"`
		Reachable int `json:"reachable"`
		Nodes     int `json:"nodes"`
		Edges     int `json:"edges"`
		Words     int `json:"words"`
	}{len(d.Questions), d.Reachable(), len(graph.Nodes), len(graph.Edges), len(d.Lexicon)}
	return f.print(cmd, result, func(w io.Writer) {
		fmt.Fprintf(w, "%d questions, %d with an answer in their cut; %d nodes, %d edges; %d words\n", result.Questions, result.Reachable, result.Nodes, result.Edges, result.Words)
	})
}
