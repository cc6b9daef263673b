package model

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"unirvqa.io/unirvqa/runtime/grounding"
	"unirvqa.io/unirvqa/runtime/onnx"
)

// Observe gives the regions of a photo's file, and its unit vector in the linker's space.
func (m *Model) Observe(ctx context.Context, image []byte) ([]grounding.Region, []float32, error) {
	if m.manifest.KBCEN == nil {
		return nil, nil, errors.New("only a kbcen model has a detector")
	}
	s, err := m.look(image)
	if err != nil {
		return nil, nil, err
	}
	return s.observe(ctx)
}

func (s *sight) observe(ctx context.Context) ([]grounding.Region, []float32, error) {
	out, err := s.encoded(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := onnx.CheckFinite(out[0].Data); err != nil {
		return nil, nil, err
	}
	vector, err := s.Embed(ctx)
	return regionsOf(out[0], out[1], out[2], s.model.manifest.KBCEN.Detector.Labels), vector, err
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
