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

// leastOpening is the chance below which a first word is not reported.
const leastOpening = 0.0005

// decoder writes answers token by token, from an encoder's memory.
type decoder struct {
	bundle.Generator
	tokenizer lazyTokenizer
	graph     *lazyGraph
	// steps bounds an answer's tokens, with the one that ends it.
	beams, steps int
	// feed turns ids and positions into the graph's first inputs.
	feed func(context.Context, []onnx.Input) ([]onnx.Input, error)
}

// beam is an answer being written.
type beam struct {
	// tokens start with the decoder's Start.
	tokens []int32
	// score is the sum of their log probabilities.
	score float64
	// row is that of the past which it continues.
	row int
}

func (b beam) last() int32 { return b.tokens[len(b.tokens)-1] }

func (d *decoder) start() ([]beam, []onnx.Floats) {
	empty := onnx.NewTensor([]float32{}, 1, d.Heads, 0, d.HeadWidth)
	return []beam{{tokens: []int32{d.Start}}}, slices.Repeat([]onnx.Floats{empty}, 2*d.Layers)
}

// step gives a row of log probabilities for each beam's next token, and the new past.
func (d *decoder) step(ctx context.Context, beams []beam, past, encoded []onnx.Floats) ([]float32, []onnx.Floats, error) {
	rows := make([][]int32, len(beams))
	for i, b := range beams {
		rows[i] = []int32{b.last()}
	}
	inputs, err := d.feed(ctx, textInputs(rows, 1, 0, len(beams[0].tokens)-1))
	if err != nil {
		return nil, nil, err
	}
	out, err := d.graph.result(ctx, withMemory(withMemory(inputs, past), encoded)...)
	if err != nil {
		return nil, nil, err
	}
	return out[0].Data, out[1:], nil
}

// write finds the likeliest answer by beam search, as transformers does with no
// length penalty. With one beam that is greedy. Scores only fall, so a beam that
// is behind a finished answer is dropped at once.
func (d *decoder) write(ctx context.Context, encoded []onnx.Floats) (result answer.Generation, err error) {
	t, err := d.tokenizer()
	if err != nil {
		return result, err
	}
	alive, past := d.start()
	best := beam{score: math.Inf(-1)}
	for step := 1; len(alive) > 0; step++ {
		logprobs, present, err := d.step(ctx, alive, past, encoded)
		if err != nil {
			return result, err
		}
		ranked := continuations(alive, logprobs, 2*d.beams)
		if step == 1 {
			result.Openings = openings(t, logprobs)
		}
		alive = nil
		for rank, b := range ranked {
			switch finished := b.last() == d.End || step == d.steps; {
			case finished && rank < d.beams && b.score > best.score:
				best = b
			case !finished && len(alive) < d.beams:
				alive = append(alive, b)
			}
		}
		alive = slices.DeleteFunc(alive, func(b beam) bool { return b.score <= best.score })
		past = pastOf(alive, present)
	}
	written := slices.DeleteFunc(best.tokens[1:], func(token int32) bool { return token == d.End })
	result.Text, result.Probability = strings.TrimSpace(t.Decode(written)), math.Exp(best.score)
	return result, nil
}

// continuations gives the best count ways to add a token to a beam, best first.
func continuations(beams []beam, logprobs []float32, count int) []beam {
	var best []beam
	floor, size := math.Inf(-1), len(logprobs)/len(beams)
	for row, b := range beams {
		for token, logprob := range logprobs[row*size:][:size] {
			score := b.score + float64(logprob)
			if score <= floor {
				continue
			}
			at := len(best)
			for at > 0 && best[at-1].score < score {
				at--
			}
			best = slices.Insert(best, at, beam{append(slices.Clip(b.tokens), int32(token)), score, row})
			if len(best) >= count {
				best, floor = best[:count], best[count-1].score
			}
		}
	}
	return best
}

// pastOf gives each beam the row of present that it continues.
func pastOf(beams []beam, present []onnx.Floats) []onnx.Floats {
	if len(beams) == 1 && present[0].Shape[0] == 1 {
		return present
	}
	past := make([]onnx.Floats, len(present))
	for i, p := range present {
		size := len(p.Data) / int(p.Shape[0])
		past[i] = onnx.Floats{Shape: append([]int64{int64(len(beams))}, p.Shape[1:]...), Data: make([]float32, 0, len(beams)*size)}
		for _, b := range beams {
			past[i].Data = append(past[i].Data, p.Data[b.row*size:][:size]...)
		}
	}
	return past
}

func openings(t *tokenizer.Tokenizer, logprobs []float32) (all []answer.Opening) {
	floor := float32(math.Log(leastOpening))
	for id, logprob := range logprobs {
		if logprob >= floor {
			all = append(all, answer.Opening{Word: t.Decode([]int32{int32(id)}), Probability: math.Exp(float64(logprob))})
		}
	}
	slices.SortStableFunc(all, func(a, b answer.Opening) int { return cmp.Compare(b.Probability, a.Probability) })
	return all
}
