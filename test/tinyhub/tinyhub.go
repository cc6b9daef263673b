// Package tinyhub is a stand-in for the Hugging Face hub with two tiny models,
// for tests of the operator.
package tinyhub

import (
	"encoding/binary"
	"os"
	"path/filepath"

	"unirvqa.io/unirvqa/runtime/hub/hubtest"
)

// The repositories.
const (
	Tiny = "test/tiny"
	// Other has other weights throughout: other answers, and another retriever.
	Other = "test/other"
)

// New serves the checkpoints in the folder tiny. It keeps Other's in the empty
// folder work.
func New(tiny, work string) (*hubtest.Hub, error) {
	if err := os.CopyFS(work, os.DirFS(tiny)); err != nil {
		return nil, err
	}
	paths, _ := filepath.Glob(filepath.Join(work, "*", "*.safetensors"))
	for _, path := range paths {
		if err := negate(path); err != nil {
			return nil, err
		}
	}
	return hubtest.Folders(map[string]string{Tiny: tiny, Other: work}), nil
}

// negate flips the sign of every weight in a file of float32 tensors.
func negate(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for i := 8 + int(binary.LittleEndian.Uint64(data)) + 3; i < len(data); i += 4 {
		data[i] ^= 0x80
	}
	return os.WriteFile(path, data, 0o644)
}
