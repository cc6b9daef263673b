package answer

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/plaid"
)

const width = 128

// script is a model whose outputs a test dictates. Each word has a unit vector
// of its own, so a passage's relevance is near the share of the query's words
// that it has, and a photo matches the title that is its one word.
type script struct {
	manifest    bundle.Manifest
	guess, name Generation
	photo       string
	// readings maps a word of a prompt to the reader's answer.
	readings map[string]Generation

	prompts, queries []string
}

func newScript(photo, guess string, confidence float64) *script {
	s := &script{photo: photo, guess: Generation{Text: guess, Probability: confidence}, name: Generation{Text: "animal"}}
	s.manifest.Retriever.Digest = s.Digest()
	s.manifest.Linker = bundle.Linker{Scale: 10, Bias: -10}
	s.manifest.Prompts = bundle.Prompts{Query: "{question} {shows}", Read: "{shows} | {passage} | {question}"}
	s.manifest.Calibration = bundle.Calibration{
		Threshold: 0.6, ClosedWeight: 0.5, Sharpness: 16,
		Linked: bundle.Gate{Slope: 32, Midpoint: 0.6, GuessWeight: 0.5}, Unlinked: bundle.Gate{Slope: 32, Midpoint: 0.55, GuessWeight: 1},
		ForeignPenalty: 0.5, LinkFloor: 1, NamedLinkFloor: -6, UnquotedWeight: 1,
	}
	return s
}

func wordVector(word string) []float32 {
	h := fnv.New64a()
	h.Write([]byte(strings.ToLower(strings.Trim(word, ",.:?"))))
	r, v := rand.New(rand.NewPCG(h.Sum64(), 0)), make([]float32, width)
	for i := range v {
		v[i] = float32(2*r.IntN(2)-1) / 11.3137
	}
	return v
}

func wordVectors(text string) plaid.Matrix {
	m := plaid.Matrix{Width: width}
	for word := range strings.FieldsSeq(text) {
		m.Rows, m.Data = m.Rows+1, append(m.Data, wordVector(word)...)
	}
	return m
}

func (s *script) Manifest() *bundle.Manifest                      { return &s.manifest }
func (s *script) Digest() string                                  { return "words" }
func (s *script) Memory() int64                                   { return 0 }
func (s *script) Width() int                                      { return width }
func (s *script) Linker() knowledge.Linker                        { return s }
func (s *script) Look([]byte) (Sight, error)                      { return s, nil }
func (s *script) Encode(context.Context) error                    { return nil }
func (s *script) Ask(context.Context, string) (Generation, error) { return s.guess, nil }
func (s *script) Name(context.Context) (Generation, error)        { return s.name, nil }
func (s *script) Embed(context.Context) ([]float32, error)        { return wordVector(s.photo), nil }

func (s *script) EncodeQuery(_ context.Context, text string) (plaid.Matrix, error) {
	s.queries = append(s.queries, text)
	return wordVectors(text), nil
}

func (s *script) EncodePassages(_ context.Context, texts []string) (out []plaid.Matrix, _ error) {
	for _, text := range texts {
		out = append(out, wordVectors(text))
	}
	return out, nil
}

func (s *script) EmbedTitles(_ context.Context, titles []string) (out [][]float32, _ error) {
	for _, title := range titles {
		out = append(out, wordVector(title))
	}
	return out, nil
}

// EmbedPicture takes a picture that is N pixels wide for the word "pN".
func (s *script) EmbedPicture(_ context.Context, p *photo.Photo) ([][]float32, error) {
	width, _ := p.Size()
	return [][]float32{wordVector(fmt.Sprint("p", width))}, nil
}

func (s *script) Read(_ context.Context, prompt string) (Generation, error) {
	s.prompts = append(s.prompts, prompt)
	for word, reading := range s.readings {
		if strings.Contains(prompt, word) {
			return reading, nil
		}
	}
	return Generation{}, nil
}

// engine answers from one index for each file of JSON Lines.
func (s *script) engine(t *testing.T, files ...string) *Engine {
	t.Helper()
	var indexes []*knowledge.Index
	for _, records := range files {
		source, dir := filepath.Join(t.TempDir(), "records.jsonl"), t.TempDir()
		require.NoError(t, os.WriteFile(source, []byte(records), 0o644))
		_, err := knowledge.SyncPaths(t.Context(), dir, []string{source}, knowledge.SyncOptions{Retriever: s, Linker: s})
		require.NoError(t, err)
		x, err := knowledge.Open(dir)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, x.Close()) })
		indexes = append(indexes, x)
	}
	e, err := New(t.Context(), s, indexes)
	require.NoError(t, err)
	return e
}
