package model

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// Observe looks at a photo's file with a kbcen model's detector and linker.
func (m *Model) Observe(ctx context.Context, image []byte) (o grounding.Observation, err error) {
	if m.manifest.KBCEN == nil {
		return o, errors.New("only a kbcen model has a detector")
	}
	s, err := m.look(image)
	if err != nil {
		return o, err
	}
	return s.observe(ctx)
}

// observations is the cache's folder for what the model sees, or "" if that is not to be kept.
func (m *Model) observations() (string, error) {
	b := m.manifest
	if !m.opts.KeepFeatures {
		return "", nil
	}
	return m.cacheOf("observations", []string{b.Guesser.Vision, b.Linker.Vision}, b.Guesser.Pixels, b.Linker.Pixels, b.KBCEN.Detector.Labels)
}

func (s *sight) observe(ctx context.Context) (grounding.Observation, error) {
	return s.observation.get(ctx, func() (o grounding.Observation, err error) {
		dir, err := s.model.observations()
		if err != nil {
			return o, err
		}
		return remember(dir, s.digest, func() (o grounding.Observation, err error) {
			out, err := s.model.vision.result(ctx, s.guesserPixels)
			if err != nil {
				return o, err
			}
			o.Regions = regionsOf(out[0], out[1], out[2], s.model.manifest.KBCEN.Detector.Labels)
			o.Vector, err = s.Embed(ctx)
			return o, err
		})
	})
}

// regionsOf keeps the detector's surest queries, each with its likeliest label.
func regionsOf(features, boxes, chances onnx.Floats, labels []string) []grounding.Region {
	regions := make([]grounding.Region, features.Shape[1])
	row := func(t onnx.Floats, i int) []float32 { return t.Data[i*int(t.Shape[2]):][:t.Shape[2]] }
	for i := range regions {
		r := &regions[i]
		for class, chance := range row(chances, i) {
			if class < len(labels) && labels[class] != "" && chance > r.Score {
				r.Label, r.Score = labels[class], chance
			}
		}
		r.Values = slices.Concat(row(features, i), row(boxes, i), []float32{r.Score})
	}
	slices.SortStableFunc(regions, func(a, b grounding.Region) int { return cmp.Compare(b.Score, a.Score) })
	return regions[:min(len(regions), grounding.Regions)]
}
