package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unicode"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/tokenizer"
)

// writeTokens writes each passage vector's token id, as a uint32, beside the
// vectors. TACHIOM clusters by them, and the retriever does not give them out.
func writeTokens(bundleDir string, r bundle.Retriever, texts []string, passages vectors) error {
	data, err := os.ReadFile(filepath.Join(bundleDir, r.Tokenizer))
	if err != nil {
		return err
	}
	t, err := tokenizer.Load(data)
	if err != nil {
		return err
	}
	var frame [3]int32
	for i, token := range []string{"[CLS]", r.PassageMarker, "[SEP]"} {
		frame[i], _ = t.ID(token) // encoding has needed them
	}
	var out []byte
	for i, text := range texts {
		ids := t.Encode(text)
		ids = slices.DeleteFunc(slices.Concat(frame[:2], ids[:min(len(ids), r.MaxTokens-len(frame))], frame[2:]), func(id int32) bool {
			token := t.Token(id)
			return len(token) == 1 && unicode.In(rune(token[0]), unicode.Punct, unicode.Symbol)
		})
		if len(ids) != passages.Lengths[i] {
			return fmt.Errorf("passage %d has %d tokens and %d vectors", i, len(ids), passages.Lengths[i])
		}
		for _, id := range ids {
			out = binary.LittleEndian.AppendUint32(out, uint32(id))
		}
	}
	return os.WriteFile(passages.Path+".tokens", out, 0o666)
}
