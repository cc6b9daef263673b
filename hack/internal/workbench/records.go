package workbench

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Record is a line of JSON Lines.
type Record struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
	Text  string `json:"text"`
	// Question is that of a file of questions.
	Question string `json:"question,omitempty"`
}

// Records reads a file of JSON Lines from the public data.
func (b *Bench) Records(name string) (all []Record, err error) {
	file, err := os.Open(filepath.Join(b.Data, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	for lines := json.NewDecoder(r); lines.More(); {
		var next Record
		if err := lines.Decode(&next); err != nil {
			return nil, err
		}
		next.ID = cmp.Or(next.ID, fmt.Sprint(filepath.Dir(name), len(all)))
		all = append(all, next)
	}
	return all, nil
}

// WriteRecords writes a file of JSON Lines.
func WriteRecords(path string, records []Record) error {
	var lines bytes.Buffer
	for _, r := range records {
		if err := json.NewEncoder(&lines).Encode(r); err != nil {
			return err
		}
	}
	return WriteFile(path, lines.Bytes())
}

// WriteFile writes a file, and makes its folder.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}
