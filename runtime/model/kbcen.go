package model

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/concept"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/lexicon"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// The tokens that BERT reads of the question, of the caption and of the tags, and those that are averaged for a node.
const (
	fieldTokens = 64
	nameTokens  = 16
)

// reasoner is the trained part of a kbcen model, with BERT.
type reasoner struct {
	*bundle.KBCEN
	tokenizer                                lazyTokenizer
	embedding, encoder, fusion, nodes, heads *lazyGraph
	lexicon                                  func() (lexicon.Lexicon, error)
	rgcn                                     func() (*concept.RGCN, error)
}

func (m *Model) openKBCEN() {
	b, k := m.manifest, m.manifest.KBCEN
	words := &wordTable{b.Retriever, m.tokenizer(k.Text), m.batches(b.Retriever.Graph)}
	if m.retriever, m.vision = words, m.graph(b.Guesser.Vision); k.Reasoning == nil {
		return
	}
	m.reasoner = &reasoner{
		KBCEN: k, tokenizer: words.tokenizer, embedding: m.graph(k.Embedding), encoder: m.graph(k.Encoder),
		fusion: m.graph(k.Reasoner.Fusion), nodes: m.graph(k.Reasoner.Nodes), heads: m.graph(k.Reasoner.Heads),
		lexicon: loaded(m, k.Reasoner.Lexicon, lexicon.Read),
		rgcn:    loaded(m, k.Reasoner.RGCN, func(path string) (*concept.RGCN, error) { return readRGCN(path, k) }),
	}
}

func readRGCN(path string, k *bundle.KBCEN) (*concept.RGCN, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	width, types := k.Reasoner.NodeWidth, 2*len(k.Reasoning.Relations)
	size := (types+1)*width*width + width
	if width < 1 || len(data) != 4*size*bundle.RGCNLayers {
		return nil, fmt.Errorf("%w: %s does not fit the manifest's relations and width", bundle.ErrDamaged, filepath.Base(path))
	}
	values := make([]float32, len(data)/4)
	if _, err := binary.Decode(data, binary.LittleEndian, values); err != nil {
		return nil, err
	}
	var layers []concept.Layer
	for v := range slices.Chunk(values, size) {
		root, bias := types*width*width, size-width
		layers = append(layers, concept.Layer{In: width, Out: width, Weight: v[:root], Root: v[root:bias], Bias: v[bias:]})
	}
	return concept.NewRGCN(k.Reasoning.Relations, layers...)
}

// Consider does a kbcen model's implicit reasoning.
func (m *Model) Consider(ctx context.Context, regions []grounding.Region, cues grounding.Cues) (answer.Considered, error) {
	r := m.reasoner
	t, err := r.tokenizer()
	if err != nil {
		return nil, err
	}
	markers, err := tokenIDs(t, "[CLS]", "[SEP]")
	if err != nil {
		return nil, err
	}
	ids := markers[:1]
	for _, text := range []string{cues.Question, cues.Caption.String(), cues.Tags.String()} {
		ids = frame(ids, t.Encode(text), markers[1:], len(ids)+min(fieldTokens, (r.Text.MaxTokens-1)/3))
	}
	text := textInputs([][]int32{ids}, len(ids), 0, 0)
	out, err := r.embedding.run(ctx, text[0])
	if err != nil {
		return nil, err
	}
	if out, err = r.encoder.run(ctx, out[0], text[1]); err != nil {
		return nil, err
	}
	var values []float32
	for _, region := range regions {
		values = append(values, region.Values...)
	}
	if out, err = r.fusion.run(ctx, out[0], onnx.NewTensor(values, 1, len(regions), len(values)/len(regions))); err != nil {
		return nil, err
	}
	return considered{r, out[0]}, nil
}

// considered is a question after implicit reasoning.
type considered struct {
	*reasoner
	implicit onnx.Floats
}

func (c considered) Score(ctx context.Context, cut *grounding.Cut) (answers, nodes []float64, err error) {
	// One row of zeros stands for an empty cut, whose mean is zero in training too.
	count, width := len(cut.Nodes), c.Reasoner.NodeWidth
	explicit := make([]float32, width)
	if count > 0 {
		if explicit, err = c.reason(ctx, cut); err != nil {
			return nil, nil, err
		}
	}
	out, err := c.heads.result(ctx, c.implicit, onnx.NewTensor(explicit, 1, max(count, 1), width))
	if err != nil {
		return nil, nil, err
	}
	return chances(out[0].Data), chances(out[1].Data[:count]), onnx.CheckFinite(out[1].Data)
}

// reason gives each node's state after the RGCN.
func (r *reasoner) reason(ctx context.Context, cut *grounding.Cut) ([]float32, error) {
	rgcn, err := r.rgcn()
	if err != nil {
		return nil, err
	}
	names, err := r.embedNames(ctx, cut.Names)
	if err != nil {
		return nil, err
	}
	out, err := r.nodes.run(ctx, names, onnx.NewTensor(cut.Cues, 1, len(cut.Nodes), grounding.NodeCues))
	if err != nil {
		return nil, err
	}
	return rgcn.Run(ctx, cut.Graph, cut.Part, out[0].Data)
}

// embedNames gives the sum of each name's word pieces, as [1, names, width].
func (r *reasoner) embedNames(ctx context.Context, names []string) (onnx.Floats, error) {
	t, err := r.tokenizer()
	if err != nil {
		return onnx.Floats{}, err
	}
	// The first id belongs to no name, and keeps the input from being empty.
	ids, owners := []int32{0}, []int{}
	for i, name := range names {
		pieces := frame(nil, t.Encode(name), nil, nameTokens)
		ids, owners = append(ids, pieces...), append(owners, slices.Repeat([]int{i}, len(pieces))...)
	}
	out, err := r.embedding.run(ctx, textInputs([][]int32{ids}, len(ids), 0, 0)[0])
	if err != nil {
		return onnx.Floats{}, err
	}
	width := int(out[0].Shape[2])
	sums := make([]float32, len(names)*width)
	for piece, name := range owners {
		for d, x := range out[0].Data[(piece+1)*width:][:width] {
			sums[name*width+d] += x
		}
	}
	return onnx.NewTensor(sums, 1, len(names), width), nil
}

// chances is a softmax in which "none of these" takes part, with a logit of zero.
func chances(logits []float32) []float64 {
	top := float64(slices.Max(append([]float32{0}, logits...)))
	out, sum := make([]float64, len(logits)), math.Exp(-top)
	for i, logit := range logits {
		out[i] = math.Exp(float64(logit) - top)
		sum += out[i]
	}
	for i := range out {
		out[i] /= sum
	}
	return out
}
