// Package reload follows small files that are replaced while a server runs,
// such as keys and certificates. It reads them again when their value is
// wanted, at most once a second, which works on any file system and through
// the links that Kubernetes swaps in a mounted Secret.
package reload

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const interval = time.Second

// Watch returns a function that gives the files' current value, and is safe
// for concurrent use.
//
// parse gets the files' contents and the value so far. What it returns becomes
// the value even beside an error, so it decides what a fault leaves in force.
// A file that cannot be read counts as empty. Watch returns the first reading's
// error; those of later changes go to warn.
func Watch[T any](paths []string, parse func(files [][]byte, old T) (T, error), warn func(error)) (func() T, error) {
	var (
		mu      sync.Mutex
		value   T
		files   [][]byte
		checked time.Time
	)
	refresh := func() error {
		checked = time.Now()
		fresh, readErr := readAll(paths)
		if slices.EqualFunc(fresh, files, bytes.Equal) {
			return nil
		}
		files = fresh
		var err error
		value, err = parse(files, value)
		if readErr != nil {
			return readErr
		}
		if err != nil {
			return fmt.Errorf("%s: %w", strings.Join(paths, " and "), err)
		}
		return nil
	}
	if err := refresh(); err != nil {
		return nil, err
	}
	return func() T {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(checked) >= interval {
			if err := refresh(); err != nil {
				warn(err)
			}
		}
		return value
	}, nil
}

func readAll(paths []string) (files [][]byte, err error) {
	for _, path := range paths {
		data, readErr := os.ReadFile(path)
		if readErr != nil {
			data, err = nil, readErr
		}
		files = append(files, data)
	}
	return files, err
}
