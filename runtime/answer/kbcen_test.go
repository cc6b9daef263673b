package answer

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/lexicon"
)

// graphScript is a kbcen model with set chances for its one answer, and for the two nodes of a cut.
type graphScript struct {
	*script
	implicit, head, tail float64
}

func (graphScript) Learn(context.Context, []string) (lexicon.Lexicon, error) { return nil, nil }

func (s graphScript) Describe(context.Context, Sight, lexicon.Lexicon) (grounding.Scene, error) {
	return grounding.Scene{Regions: []grounding.Region{{Label: "kite", Score: 0.8}}, Words: []string{s.photo}}, nil
}

func (s graphScript) Consider(context.Context, []grounding.Region, grounding.Cues) (Considered, error) {
	return s, nil
}

func (s graphScript) Score(_ context.Context, cut *grounding.Cut) (answers, nodes []float64, err error) {
	return []float64{s.implicit}, []float64{s.head, s.tail}[:len(cut.Nodes)], nil
}

// engine answers about a rocket, which the detector takes for a kite.
func (s graphScript) engine(t *testing.T) *Engine {
	s.script = newScript("rocket", "", 0)
	source, dir := filepath.Join(t.TempDir(), "triples.tsv"), t.TempDir()
	require.NoError(t, os.WriteFile(source, []byte("rocket\tburns\tkerosene\n"), 0o644))
	_, err := knowledge.SyncPaths(t.Context(), dir, []string{source}, knowledge.SyncOptions{Retriever: s})
	require.NoError(t, err)
	x, err := knowledge.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, x.Close()) })
	s.manifest.KBCEN = &bundle.KBCEN{Reasoning: &bundle.Reasoning{Answers: []string{"coal"}}}
	e, err := New(t.Context(), s, []*knowledge.Index{x})
	require.NoError(t, err)
	return e
}

func TestGroundedOnlyNeedsANodeThatOutscoresNoneOfThese(t *testing.T) {
	answers := func(s graphScript) []string {
		e := s.engine(t)
		return []string{ask(t, e, "What is its fuel?", Settings{Mode: Always}).Answer, ask(t, e, "What is its fuel?", Settings{GroundedOnly: true}).Answer}
	}
	assert.Equal(t, []string{"kerosene", ""}, answers(graphScript{implicit: 0.01, head: 0.02, tail: 0.12}))
	assert.Equal(t, []string{"coal", "kerosene"}, answers(graphScript{implicit: 0.9, head: 0.3, tail: 0.4}))
}

func TestWithNoQuestionTheCaptionNamesASubjectThatNoTagDoes(t *testing.T) {
	r := ask(t, graphScript{}.engine(t), "", Settings{})
	assert.Equal(t, []string{"kite", "rocket", "Rocket burns kerosene."}, []string{r.Guess.Answer, r.Subject, r.Answer})
}
