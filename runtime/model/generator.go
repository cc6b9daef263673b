package model

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/tokenizer"
)

const (
	maxAnswerTokens = 32
	// Other first words are reported if they are among the likeliest few, and likely enough.
	maxAlternatives     = 3
	alternativeMinShare = 0.03
)

// generator writes an answer greedily, for the guesser and the reader alike.
type generator struct {
	bundle.Generator
	tokenizer        lazyTokenizer
	encoder, decoder *lazyGraph
}

func (m *Model) generator(g bundle.Generator) generator {
	return generator{g, m.tokenizer(g.Part), m.graph(g.Encoder), m.graph(g.Decoder)}
}

// Read gives the reader's answer to a prompt.
func (m *Model) Read(ctx context.Context, prompt string) (answer.Generation, error) {
	if !m.manifest.CanAnswer() {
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
	var result answer.Generation
	encoded, err := g.encode(ctx, text, photo)
	if err != nil {
		return result, err
	}
	t, _ := g.tokenizer() // encode has loaded it
	past := slices.Repeat([]onnx.Floats{onnx.NewTensor([]float32{}, 1, g.Heads, 0, g.HeadWidth)}, 2*g.Layers)
	var written []int32
	var logProbability float64
	for token := g.Start; len(written) < maxAnswerTokens; written = append(written, token) {
		inputs := textInputs([][]int32{{token}}, 1, 0, len(written))
		out, err := g.decoder.result(ctx, withMemory(withMemory(inputs, past), encoded)...)
		if err != nil {
			return result, err
		}
		logprobs := out[0].Data
		past, token = out[1:], argmax(logprobs)
		logProbability += float64(logprobs[token])
		if len(written) == 0 {
			result.Alternatives = alternatives(t, logprobs, token)
		}
		if token == g.End {
			break
		}
	}
	result.Text, result.Probability = strings.TrimSpace(t.Decode(written)), math.Exp(logProbability)
	return result, nil
}

func argmax(values []float32) int32 {
	best := 0
	for i, v := range values {
		if v > values[best] {
			best = i
		}
	}
	return int32(best)
}

func alternatives(t *tokenizer.Tokenizer, logprobs []float32, chosen int32) []string {
	var likely []int32
	floor := float32(math.Log(alternativeMinShare))
	for id, logprob := range logprobs {
		if logprob >= floor && int32(id) != chosen {
			likely = append(likely, int32(id))
		}
	}
	slices.SortStableFunc(likely, func(a, b int32) int { return cmp.Compare(logprobs[b], logprobs[a]) })
	var words []string
	for _, id := range likely[:min(len(likely), maxAlternatives)] {
		words = append(words, t.Decode([]int32{id}))
	}
	return words
}
