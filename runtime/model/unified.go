package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/convert"
	"unirvqa.io/unirvqa/runtime/lexicon"
	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/plaid"
	"unirvqa.io/unirvqa/runtime/vector"
)

// completeUnified takes the model from beside the recipe, unless that names a place.
func completeUnified(r *recipe) error {
	if r.Unified == nil {
		return errors.New(`it lacks "unified", which the trainer writes`)
	}
	if r.Retriever != nil || r.Guesser != nil || r.Reader != nil || r.Detector != nil || r.Encoder != nil || r.KBCEN != nil {
		return errors.New("a unified model is its own retriever, guesser and reader, and may only add a linker")
	}
	// Of the constants, only those that keep to a subject that is certain apply.
	c := r.Calibration
	r.Calibration = bundle.Calibration{Threshold: r.Unified.Threshold, WordBonus: c.WordBonus, ForeignPenalty: c.ForeignPenalty}
	r.Model, r.Prompts = cmp.Or(r.Model, &checkpoint{}), bundle.Prompts{Title: r.Prompts.Title}
	return r.Unified.Check()
}

func unifiedParts(r recipe) []part {
	return []part{
		{r.Model, "model", imageFiles, []string{convert.InstructionTokenizerFile, lexicon.File}, (*convert.Converter).Unified},
		r.linkerPart(),
	}
}

// unified is one T5, which encodes passages and queries, answers and reflects.
type unified struct {
	*bundle.Unified
	space bundle.Retriever
	// One session of the encoder serves all uses, so that its weights are in memory once.
	encoder           batchGraph
	embedding, memory *lazyGraph
	decoder           decoder
	// qformer, instructions and lexicon are nil unless the bundle has them.
	qformer      *lazyGraph
	instructions lazyTokenizer
	lexicon      func() (lexicon.Lexicon, error)
}

func (m *Model) openUnified() {
	b := m.manifest
	u := &unified{Unified: b.Unified, space: b.Retriever, embedding: m.graph(b.Unified.Embedding), memory: m.graph(b.Reader.Encoder)}
	u.encoder = m.inBatches(m.newGraph(b.Retriever.Graph, m.opts.Threads), m.opts.Threads)
	m.warmers = append(m.warmers, u.warm)
	u.decoder = decoder{b.Reader, m.tokenizer(b.Reader.Part), m.graph(b.Reader.Decoder), u.Beams, u.MaxTokens.Answer, u.asEmbeddings}
	if u.QFormer != "" {
		u.qformer, u.instructions = m.graph(u.QFormer), m.tokenizer(u.Instruction)
	}
	if u.Lexicon != "" {
		u.lexicon = loaded(m, u.Lexicon, lexicon.Read)
	}
	m.retriever, m.guesser, m.vision = u, u, m.graph(b.Guesser.Vision)
}

func (u *unified) Digest() string { return u.space.Digest }
func (u *unified) Width() int     { return u.space.Width }
func (u *unified) Memory() int64  { return u.encoder.memory() + u.embedding.memory() }
func (u *unified) warm() error    { return u.encoder.warm() }

func (u *unified) asEmbeddings(ctx context.Context, text []onnx.Input) ([]onnx.Input, error) {
	out, err := u.embedding.run(ctx, text[0])
	if err != nil {
		return nil, err
	}
	return []onnx.Input{out[0], text[1]}, nil
}

// encode gives the states and the unit vectors of rows, padded to length. Where the
// first row has imageToken, the rows of image take its place.
func (u *unified) encode(ctx context.Context, rows [][]int32, length int, image []float32) (states onnx.Floats, vectors []float32, err error) {
	inputs, err := u.asEmbeddings(ctx, textInputs(rows, length, 0, 0))
	if err != nil {
		return states, nil, err
	}
	if at := slices.Index(rows[0], imageToken); at >= 0 {
		embeddings := inputs[0].(onnx.Floats)
		copy(embeddings.Data[at*int(embeddings.Shape[2]):], image)
	}
	out, err := u.encoder.result(ctx, append(inputs, maskOf(rows, length))...)
	if err != nil {
		return states, nil, err
	}
	return out[0], out[1].Data, onnx.CheckFinite(out[1].Data)
}

// EncodePassages gives a vector for each token.
func (u *unified) EncodePassages(ctx context.Context, texts []string) ([]plaid.Matrix, error) {
	rows := make([][]int32, len(texts))
	for i, text := range texts {
		var err error
		if rows[i], err = u.lay(u.Layouts.Passage, fields{passage: text}); err != nil {
			return nil, err
		}
	}
	return u.encoder.encodeAll(ctx, rows, u.Width(), func(int32) bool { return true }, func(ctx context.Context, batch [][]int32, length int) ([]float32, error) {
		_, vectors, err := u.encode(ctx, batch, length, nil)
		return vectors, err
	})
}

func (u *unified) encodeQuery(ctx context.Context, text string) (plaid.Matrix, error) {
	p, err := u.pose(ctx, nil, text, "")
	if err != nil {
		return plaid.Matrix{}, err
	}
	return p.query, nil
}

func (u *unified) generate(ctx context.Context, question string, photo []onnx.Floats) (answer.Generation, error) {
	p, err := u.pose(ctx, photo, question, "")
	if err != nil {
		return answer.Generation{}, err
	}
	return p.Guess(ctx)
}

// Pose encodes a question for a unified model. seen is nil, or from the model's own Look.
func (m *Model) Pose(ctx context.Context, seen answer.Sight, question, subject string) (_ answer.Posed, err error) {
	u, ok := m.retriever.(*unified)
	if !ok {
		return nil, fmt.Errorf("a %s model has no one encoder to pose a question to", m.manifest.Architecture)
	}
	var photo []onnx.Floats
	if seen != nil {
		if photo, err = seen.(*sight).encoded(ctx); err != nil {
			return nil, err
		}
	}
	return u.pose(ctx, photo, question, subject)
}

// posed is a question after the one pass that gives both its query and its guess.
type posed struct {
	model *unified
	fields
	states onnx.Floats
	query  plaid.Matrix
	scores map[string]float32 // of the passages that Score has met
}

// pose takes the outputs of the image tower, or nil.
func (u *unified) pose(ctx context.Context, photo []onnx.Floats, question, subject string) (_ *posed, err error) {
	p, shows := &posed{model: u, fields: fields{question: question}, scores: map[string]float32{}}, []string{}
	if subject != "" {
		shows = append(shows, subject)
	}
	if photo != nil {
		words, wordsErr := u.words(photo)
		if p.image, err = u.imageVectors(ctx, photo[0], question); err != nil || wordsErr != nil {
			return nil, errors.Join(wordsErr, err)
		}
		shows = append(shows, words...)
	}
	p.shows = strings.Join(shows, ", ")
	var vectors []float32
	p.states, vectors, err = u.encodeOne(ctx, u.Layouts.Query, p.fields)
	p.query = plaid.Matrix{Rows: len(vectors) / u.Width(), Width: u.Width(), Data: vectors}
	return p, err
}

func (u *unified) words(photo []onnx.Floats) ([]string, error) {
	if u.lexicon == nil {
		return nil, nil
	}
	known, err := u.lexicon()
	if err != nil {
		return nil, err
	}
	return known.Nearest(photo[len(photo)-1].Data, u.Words)
}

func (u *unified) imageVectors(ctx context.Context, seen onnx.Floats, question string) (onnx.Floats, error) {
	if u.qformer == nil {
		return seen, nil
	}
	t, err := u.instructions()
	if err != nil {
		return seen, err
	}
	markers, err := tokenIDs(t, "[CLS]", "[SEP]")
	if err != nil {
		return seen, err
	}
	ids := frame(markers[:1], t.Encode(u.cased(question)), markers[1:], u.Instruction.MaxTokens)
	out, err := u.qformer.run(ctx, append([]onnx.Input{seen}, textInputs([][]int32{ids}, len(ids), 0, 0)...)...)
	if err != nil {
		return seen, err
	}
	return out[0], nil
}

func (u *unified) encodeOne(ctx context.Context, layout string, f fields) (states onnx.Floats, vectors []float32, err error) {
	ids, err := u.lay(layout, f)
	if err != nil {
		return states, nil, err
	}
	return u.encode(ctx, [][]int32{ids}, len(ids), f.image.Data)
}

func (u *unified) answer(ctx context.Context, states onnx.Floats) (answer.Generation, error) {
	encoded, err := u.memory.run(ctx, states)
	if err != nil {
		return answer.Generation{}, err
	}
	return u.decoder.write(ctx, encoded)
}

func (p *posed) Query() plaid.Matrix { return p.query }

func (p *posed) Score(ctx context.Context, passages []string) ([]float32, error) {
	unmet := slices.DeleteFunc(slices.Clone(passages), func(text string) bool { _, met := p.scores[text]; return met })
	encoded, err := p.model.EncodePassages(ctx, unmet)
	if err != nil {
		return nil, err
	}
	for i, passage := range encoded {
		p.scores[unmet[i]] = maxSim(p.query, passage)
	}
	scores := make([]float32, len(passages))
	for i, text := range passages {
		scores[i] = p.scores[text]
	}
	return scores, nil
}

func maxSim(query, passage plaid.Matrix) (sum float32) {
	for row := range slices.Chunk(query.Data, query.Width) {
		best := float32(-1)
		for token := range slices.Chunk(passage.Data, passage.Width) {
			best = max(best, vector.Dot(row, token))
		}
		sum += best
	}
	return sum
}

func (p *posed) Guess(ctx context.Context) (answer.Generation, error) {
	return p.model.answer(ctx, p.states)
}

func (p *posed) Read(ctx context.Context, passage string) (answer.Generation, error) {
	f := p.fields
	f.passage = passage
	states, _, err := p.model.encodeOne(ctx, p.model.Layouts.Read, f)
	if err != nil {
		return answer.Generation{}, err
	}
	return p.model.answer(ctx, states)
}

// Reflect takes one step of the decoder, and weighs its two verdicts against each other.
func (p *posed) Reflect(ctx context.Context, guess string) (float64, error) {
	u, f := p.model, p.fields
	f.answer = guess
	states, _, err := u.encodeOne(ctx, u.Layouts.Reflect, f)
	if err != nil {
		return 0, err
	}
	encoded, err := u.memory.run(ctx, states)
	if err != nil {
		return 0, err
	}
	first, past := u.decoder.start()
	logprobs, _, err := u.decoder.step(ctx, first, past, encoded)
	if err != nil {
		return 0, err
	}
	if last := max(u.Correct, u.Incorrect); int(last) >= len(logprobs) {
		return 0, fmt.Errorf("%w: it has no token %d for reflection", bundle.ErrDamaged, last)
	}
	return 1 / (1 + math.Exp(float64(logprobs[u.Incorrect]-logprobs[u.Correct]))), nil
}
