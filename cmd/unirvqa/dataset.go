package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/dataset"
	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/lexicon"
	"unirvqa.io/unirvqa/runtime/model"
)

// questionFlags say where a benchmark's other files are.
type questionFlags struct{ eval.Files }

func (f *questionFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Images, "images", "", "the folder of the photos (default that of the questions)")
	cmd.Flags().StringVar(&f.Annotations, "annotations", "", "OK-VQA's file of answers (default the one beside the questions)")
}

type datasetFlags struct {
	modelFlags
	sourceFlags
	questionFlags
	output
	knowledge                []string
	dir, wordsFrom, captions string
	words, graph             bool
}

func datasetCommand() *cobra.Command {
	var f datasetFlags
	cmd := &cobra.Command{
		Use:   "dataset QUESTIONS --knowledge PATH|URL -o DIR",
		Short: "Write the passages, questions and positives that the trainer reads",
		Args:  arguments(cobra.ExactArgs(1)),
		RunE:  f.run,
	}
	f.modelFlags.register(cmd)
	f.sourceFlags.register(cmd)
	f.questionFlags.register(cmd)
	f.output.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.knowledge, "knowledge", nil, "a file, folder or URL to take passages from; repeat it for more")
	flags.StringVarP(&f.dir, "output", "o", "", "a new folder, or that of an earlier dataset")
	flags.BoolVar(&f.words, "words", false, "list the knowledge's words that fit each photo, by the model's linker in fp32")
	flags.StringVar(&f.wordsFrom, "words-from", "", "as --words, but with the "+lexicon.File+" of another dataset")
	flags.BoolVar(&f.graph, "graph", false, "write regions, captions and cuts of the graph for a kbcen model (--model is then "+model.KBCENParts+")")
	flags.StringVar(&f.captions, "captions", "", `with --graph: a JSON Lines file of "image" and "caption", to train on beside the model's own`)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("knowledge"), cmd.MarkFlagRequired("output")))
	return cmd
}

func (f *datasetFlags) run(cmd *cobra.Command, args []string) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	if f.captions != "" && !f.graph {
		return errors.New("--captions needs --graph")
	}
	set, err := eval.Read(args[0], f.Files)
	if err = cmp.Or(err, dataset.CheckFolder(f.dir)); err != nil {
		return err
	}
	passages, err := f.passages(ctx, stderr)
	if err != nil {
		return err
	}
	if f.graph {
		return f.runGraph(cmd, set.Questions, passages)
	}
	d, err := dataset.New(ctx, set.Questions, passages)
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	if f.words || f.wordsFrom != "" {
		if err := f.describe(ctx, d, passages, stderr); err != nil {
			return err
		}
	}
	if err := d.Write(f.dir); err != nil {
		return err
	}
	result := struct {
		Questions     int `json:"questions"`
		WithPositives int `json:"withPositives"`
		Passages      int `json:"passages"`
		Words         int `json:"words"`
	}{len(d.Questions), 0, len(d.Passages), len(d.Lexicon)}
	for _, q := range d.Questions {
		result.WithPositives += min(len(q.Positives), 1)
	}
	return f.print(cmd, result, func(w io.Writer) {
		fmt.Fprintf(w, "%d questions, %d with a positive; %d passages; %d words\n", result.Questions, result.WithPositives, result.Passages, result.Words)
	})
}

func (f *datasetFlags) passages(ctx context.Context, stderr io.Writer) ([]document.Passage, error) {
	fd, err := f.feed(f.knowledge, f.dir, stderr)
	if err != nil {
		return nil, err
	}
	sources, err := fd.open()
	defer closeSources(sources) //nolint:errcheck // at worst a download stays in the temporary folder
	if err != nil {
		return nil, err
	}
	passages, skipped, err := knowledge.Passages(ctx, sources)
	describeSkipped(stderr, skipped, 10)
	return passages, err
}

// describe gives d a lexicon, and its questions their words.
func (f *datasetFlags) describe(ctx context.Context, d *dataset.Dataset, passages []document.Passage, stderr io.Writer) error {
	// The trainer's image tower runs in fp32, and must come to the same words when it is served.
	f.options.Precision = cmp.Or(f.options.Precision, bundle.FP32)
	m, err := f.open(ctx, model.Indexing, stderr)
	if err != nil {
		return err
	}
	defer m.Close()
	if m.Linker() == nil {
		return fmt.Errorf("the model %s has no linker to match words with photos", f.name)
	}
	if d.Lexicon, err = f.lexicon(ctx, m, func() []string { return dataset.Vocabulary(passages) }, stderr); err != nil {
		return err
	}
	return d.Describe(ctx, m.EmbedPhoto, progress(stderr, "describing photos"))
}

// lexicon is that of --words-from, or else the vocabulary as the model's linker embeds it.
func (f *datasetFlags) lexicon(ctx context.Context, m *model.Model, vocabulary func() []string, stderr io.Writer) (known lexicon.Lexicon, err error) {
	var all []string
	if f.wordsFrom == "" {
		all = vocabulary()
	} else if known, err = lexicon.Read(f.wordsFrom); err != nil {
		return nil, err
	}
	if len(all)+len(known) == 0 {
		return nil, errors.New("there are no words to describe photos with: each must be in two passages, or name a node")
	}
	report := progress(stderr, "embedding words")
	for words := range slices.Chunk(all, 32) {
		entries, err := m.EmbedWords(ctx, words)
		if err != nil {
			return nil, err
		}
		known = append(known, entries...)
		report(len(known), len(all))
	}
	return known, nil
}
