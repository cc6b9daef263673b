package knowledge

import (
	"errors"
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// A late passage may lie far from every centroid, and so be compressed badly. Its
// vectors are therefore also kept at 8 bits, row after row in a file of its
// segment, until centroids are added for it.
const originalsName = "originals"

// quantize appends v as bytes, and returns what a step of them stands for.
func quantize(to []int8, v []float32) ([]int8, float32) {
	step := max(slices.Max(v), -slices.Min(v), math.SmallestNonzeroFloat32*math.MaxInt8) / math.MaxInt8
	for _, x := range v {
		to = append(to, int8(math.Round(float64(x/step))))
	}
	return to, step
}

// originalOf drops the rows' lengths, which compression ignores.
func originalOf(m plaid.Matrix) (values []int8) {
	for i := range m.Rows {
		values, _ = quantize(values, m.Row(i))
	}
	return values
}

// original returns a late row's vectors, and nil for any other.
func (s *segment) original(n int) ([]int8, error) {
	if !s.rows[n].Late || s.Originals == (file{}) {
		return nil, nil
	}
	if s.originals == nil {
		if err := s.openOriginals(); err != nil {
			return nil, err
		}
	}
	return s.originals[n], nil
}

func (s *segment) openOriginals() (err error) {
	if err := s.openVectors(); err != nil {
		return err
	}
	if s.mappedOriginals, err = s.shelf.mapFile(s.Originals); err != nil {
		return err
	}
	data, width := []byte(s.mappedOriginals), s.shelf.codebooks[s.Codebook].Width()
	originals := make([][]int8, len(s.rows))
	for n := range s.rows {
		if s.rows[n].Late {
			originals[n] = take[int8](&data, s.vectors.Rows(n)*width)
		}
	}
	if data == nil {
		return damaged(s.Originals.Name, errors.New("it does not match its segment"))
	}
	s.originals = originals
	return nil
}

// matrix returns a row's vectors as exactly as the segment has them.
func (s *segment) matrix(n int) (plaid.Matrix, error) {
	p, err := s.compressed(n)
	values, originalErr := s.original(n)
	if err = errors.Join(err, originalErr); err != nil {
		return plaid.Matrix{}, err
	}
	m := s.shelf.codebooks[s.Codebook].Decompress(p)
	for i, v := range values {
		m.Data[i] = float32(v)
	}
	return m, nil
}
