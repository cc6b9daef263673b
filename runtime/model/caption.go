package model

import (
	"context"
	"crypto/sha256"
	"slices"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/lexicon"
)

// Describe gives the scene of a photo from the model's own Look, for a kbcen model.
// Its caption is made of the model's words, and of more.
func (m *Model) Describe(ctx context.Context, seen answer.Sight, more lexicon.Lexicon) (scene grounding.Scene, err error) {
	known, err := m.reasoner.lexicon()
	if err != nil {
		return scene, err
	}
	o, err := seen.(*sight).observe(ctx)
	if err != nil {
		return scene, err
	}
	return o.Scene(slices.Concat(known, more))
}

// Learn embeds those names that a kbcen model's own words lack.
func (m *Model) Learn(ctx context.Context, names []string) (lexicon.Lexicon, error) {
	if len(names) == 0 {
		return nil, nil
	}
	known, err := m.reasoner.lexicon()
	if err != nil {
		return nil, err
	}
	return m.EmbedWords(ctx, known.Lacking(names))
}

// EmbedWords needs a linker. The cache keeps the vectors, if it can be written.
func (m *Model) EmbedWords(ctx context.Context, words []string) (entries lexicon.Lexicon, err error) {
	dir, _ := m.cacheOf("words", []string{m.linker.Text}, m.linker.prompt) // a read-only cache costs only time
	for _, word := range words {
		vector, err := remember(dir, sha256.Sum256([]byte(word)), func() ([]float32, error) {
			vectors, err := m.linker.EmbedTitles(ctx, []string{word})
			return slices.Concat(vectors...), err
		})
		if err != nil {
			return nil, err
		}
		entries = append(entries, lexicon.Entry{Word: word, Vector: vector})
	}
	return entries, nil
}
