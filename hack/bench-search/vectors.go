package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// vectors names a file of little-endian float32 matrices, one after another.
type vectors struct {
	Path    string `json:"vectors"`
	Width   int    `json:"width"`
	Lengths []int  `json:"lengths"`
}

func (v vectors) rows() (total int) {
	for _, n := range v.Lengths {
		total += n
	}
	return total
}

func (v vectors) read() ([]plaid.Matrix, error) {
	file, err := os.Open(v.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	matrices := make([]plaid.Matrix, len(v.Lengths))
	for i, rows := range v.Lengths {
		matrices[i] = plaid.Matrix{Rows: rows, Width: v.Width, Data: make([]float32, rows*v.Width)}
		if err := binary.Read(file, binary.LittleEndian, matrices[i].Data); err != nil {
			return nil, err
		}
	}
	return matrices, nil
}

// writeVectors writes matrices of one width to path.
func writeVectors(path string, matrices []plaid.Matrix) (vectors, error) {
	v := vectors{Path: path, Width: matrices[0].Width}
	file, err := os.Create(path)
	if err != nil {
		return v, err
	}
	for _, m := range matrices {
		v.Lengths = append(v.Lengths, m.Rows)
		err = cmp.Or(err, binary.Write(file, binary.LittleEndian, m.Data))
	}
	return v, errors.Join(err, file.Close())
}

// narrowed keeps each row's first values, at unit length. That is what the
// encoder would give if its last layer had only that many outputs.
func narrowed(m plaid.Matrix, width int) plaid.Matrix {
	out := plaid.Matrix{Rows: m.Rows, Width: width, Data: make([]float32, 0, m.Rows*width)}
	for i := range m.Rows {
		var square float64
		for _, v := range m.Row(i)[:width] {
			square += float64(v * v)
		}
		scale := float32(1 / math.Sqrt(square))
		for _, v := range m.Row(i)[:width] {
			out.Data = append(out.Data, v*scale)
		}
	}
	return out
}

// kept returns what compute gave in an earlier run, or else calls it and keeps its result in a file.
func kept[T any](path string, compute func() (T, error)) (value T, err error) {
	path += ".json"
	if data, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
		return value, cmp.Or(err, json.Unmarshal(data, &value))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return value, err
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	data, err := json.Marshal(value)
	if err = cmp.Or(err, os.WriteFile(path+".new", data, 0o666)); err != nil {
		return value, err
	}
	return value, os.Rename(path+".new", path)
}

func nameOf(values ...any) string { return bundle.Short(bundle.DigestOf(values...)) }
