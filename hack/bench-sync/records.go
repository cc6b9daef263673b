package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type record struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
	Text  string `json:"text"`
	// Question is that of a file of questions.
	Question string `json:"question,omitempty"`
}

// records reads a file of JSON Lines from the public data.
func (b *bench) records(name string) (all []record, err error) {
	file, err := os.Open(filepath.Join(b.data, name))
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
		var next record
		if err := lines.Decode(&next); err != nil {
			return nil, err
		}
		next.ID = cmp.Or(next.ID, fmt.Sprint(filepath.Dir(name), len(all)))
		all = append(all, next)
	}
	return all, nil
}

func writeRecords(path string, records []record) error {
	var lines bytes.Buffer
	for _, r := range records {
		if err := json.NewEncoder(&lines).Encode(r); err != nil {
			return err
		}
	}
	return writeFile(path, lines.Bytes())
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// command is a call of the program that prints JSON.
func (b *bench) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.program, append(args, "--model", b.model, "--json")...)
	cmd.Stderr = new(bytes.Buffer)
	return cmd
}

func call(cmd *exec.Cmd, result any) error {
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w: %s", cmd.Args[1], err, cmd.Stderr)
	}
	return json.Unmarshal(out, result)
}
