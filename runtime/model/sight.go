package model

import (
	"context"
	"crypto/sha256"

	"unirvqa.io/unirvqa/runtime/answer"
	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/onnx"
	"unirvqa.io/unirvqa/runtime/photo"
)

// keptPhotos is the number of recent photos whose encodings are kept for
// further questions. With the preset base, each takes 45 MB.
const keptPhotos = 4

// sight is a photo, and what the model has worked out about it so far.
type sight struct {
	model                       *Model
	digest                      [sha256.Size]byte
	guesserPixels, linkerPixels onnx.Floats

	memory      kept[[]onnx.Floats]
	name        kept[answer.Generation]
	vector      kept[[]float32]
	observation kept[grounding.Observation]
}

// Look decodes a photo, unless it is one of the last few.
func (m *Model) Look(image []byte) (answer.Sight, error) {
	if !m.manifest.CanAnswer() {
		return nil, answer.ErrCannotAnswer
	}
	s, err := m.look(image)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (m *Model) look(image []byte) (*sight, error) {
	key := sha256.Sum256(image)
	if s, ok := m.sights.Get(key); ok {
		return s, nil
	}
	p, err := photo.Decode(image)
	if err != nil {
		return nil, err
	}
	s := &sight{
		model: m, digest: key, guesserPixels: pixelsOf(p, m.manifest.Guesser.Pixels),
		memory: newKept[[]onnx.Floats](), name: newKept[answer.Generation](), vector: newKept[[]float32](),
		observation: newKept[grounding.Observation](),
	}
	if m.manifest.CanLink() {
		s.linkerPixels = pixelsOf(p, m.linker.Pixels)
	}
	if earlier, ok, _ := m.sights.PeekOrAdd(key, s); ok {
		return earlier, nil
	}
	return s, nil
}

func pixelsOf(p *photo.Photo, c bundle.Pixels) onnx.Floats {
	return onnx.NewTensor(p.Tensor(c.Size, c.Mean, c.Std), 1, 3, c.Size, c.Size)
}

// Forget drops the encodings of recent photos.
func (m *Model) Forget() { m.sights.Purge() }

func (s *sight) encoded(ctx context.Context) ([]onnx.Floats, error) {
	return s.memory.get(ctx, func() ([]onnx.Floats, error) { return s.model.vision.run(ctx, s.guesserPixels) })
}

func (s *sight) Encode(ctx context.Context) (err error) {
	if s.model.manifest.KBCEN != nil {
		_, err = s.observe(ctx)
	} else {
		_, err = s.encoded(ctx)
	}
	return err
}

func (s *sight) Ask(ctx context.Context, question string) (answer.Generation, error) {
	memory, err := s.encoded(ctx)
	if err != nil {
		return answer.Generation{}, err
	}
	return s.model.guesser.generate(ctx, question, memory)
}

func (s *sight) Name(ctx context.Context) (answer.Generation, error) {
	return s.name.get(ctx, func() (answer.Generation, error) { return s.Ask(ctx, s.model.manifest.Prompts.Subject) })
}

func (s *sight) Embed(ctx context.Context) ([]float32, error) {
	return s.vector.get(ctx, func() ([]float32, error) {
		out, err := s.model.linker.vision.result(ctx, s.linkerPixels)
		if err != nil {
			return nil, err
		}
		return out[0].Data, nil
	})
}

// kept holds the first value that is computed without error. Unlike with
// sync.Once, a caller that hangs up does not spoil it for the others. The
// channel's one element is the turn to compute, and the value if there is one.
type kept[T any] chan *T

func newKept[T any]() kept[T] {
	k := make(kept[T], 1)
	k <- nil
	return k
}

func (k kept[T]) get(ctx context.Context, compute func() (T, error)) (value T, err error) {
	var known *T
	select {
	case known = <-k:
	case <-ctx.Done():
		return value, ctx.Err()
	}
	defer func() { k <- known }()
	if known != nil {
		return *known, nil
	}
	if value, err = compute(); err == nil {
		known = &value
	}
	return value, err
}
