package model

import (
	"context"
	"slices"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// maxAnswerTokens bounds the answers of a composed model.
const maxAnswerTokens = 32

// answerer writes an answer to a text, about what an image tower made of a photo if it takes one.
type answerer interface {
	generate(ctx context.Context, text string, photo []onnx.Floats) (answer.Generation, error)
}

// generator is a composed model's guesser or reader. It writes greedily.
type generator struct {
	decoder
	encoder *lazyGraph
}

func (m *Model) generator(g bundle.Generator) *generator {
	return &generator{decoder{g, m.tokenizer(g.Part), m.graph(g.Decoder), 1, maxAnswerTokens, asIDs}, m.graph(g.Encoder)}
}

func asIDs(_ context.Context, text []onnx.Input) ([]onnx.Input, error) { return text, nil }

// Read gives the reader's answer to a prompt.
func (m *Model) Read(ctx context.Context, prompt string) (answer.Generation, error) {
	if m.reader == nil {
		return answer.Generation{}, answer.ErrCannotAnswer
	}
	return m.reader.generate(ctx, prompt, nil)
}

// encode gives what the decoder attends to. The encoder attends to photo, if it takes one.
func (g *generator) encode(ctx context.Context, text string, photo []onnx.Floats) ([]onnx.Floats, error) {
	t, err := g.tokenizer()
	if err != nil {
		return nil, err
	}
	markers, err := tokenIDs(t, slices.Concat(g.Before, g.After)...)
	if err != nil {
		return nil, err
	}
	ids := frame(markers[:len(g.Before)], t.Encode(text), markers[len(g.Before):], g.MaxTokens)
	return g.encoder.run(ctx, withMemory(textInputs([][]int32{ids}, len(ids), 0, 0), photo)...)
}

func (g *generator) generate(ctx context.Context, text string, photo []onnx.Floats) (answer.Generation, error) {
	encoded, err := g.encode(ctx, text, photo)
	if err != nil {
		return answer.Generation{}, err
	}
	return g.write(ctx, encoded)
}
