// Package library finds ONNX Runtime's shared library, and fetches it from
// Microsoft's wheel when the machine has none. It does not load the library, so
// it needs no cgo. Any number of goroutines and processes may call it at once.
package library

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"unirvqa.io/unirvqa/runtime/cachedir"
)

// Env is the environment variable that names a library to use instead.
const Env = "UNIRVQA_ONNXRUNTIME"

// Path returns the absolute path of the library, of its CUDA build if cuda is
// set. It takes the first of:
//
//   - the file that $UNIRVQA_ONNXRUNTIME names;
//   - the library under its name in the wheel, in the program's folder or in ../lib;
//   - the copy in the user's cache, which is fetched with pip if need be.
//
// A fetch is announced on progress, which may be nil.
func Path(ctx context.Context, cuda bool, progress io.Writer) (string, error) {
	if path := os.Getenv(Env); path != "" {
		return named(path)
	}
	w, err := wheelFor(runtime.GOOS, runtime.GOARCH, cuda)
	if err != nil {
		return "", err
	}
	if program, err := os.Executable(); err == nil {
		if path, ok := w.beside(program); ok {
			return path, nil
		}
	}
	return w.cached(ctx, progress)
}

// Folder returns the folder in the user's cache that holds the libraries and
// licence files for a platform, and nothing else. It fetches them if need be.
// Images and release archives copy it.
func Folder(ctx context.Context, goos, goarch string, cuda bool, progress io.Writer) (string, error) {
	w, err := wheelFor(goos, goarch, cuda)
	if err != nil {
		return "", err
	}
	path, err := w.cached(ctx, progress)
	if err != nil {
		return "", err
	}
	return filepath.Dir(path), nil
}

func named(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", fmt.Errorf("finding the library that %s names: %w", Env, err)
	}
	if info.IsDir() {
		return "", fmt.Errorf("%s names the folder %s; name the library's file", Env, path)
	}
	return filepath.Abs(path)
}

// beside looks for a library that was shipped with the program.
func (w wheel) beside(program string) (string, bool) {
	if target, err := filepath.EvalSymlinks(program); err == nil {
		program = target
	}
	home := filepath.Dir(program)
	for _, dir := range []string{home, filepath.Join(home, "..", "lib")} {
		if w.presentIn(dir) {
			return filepath.Join(dir, w.libraries[0]), true
		}
	}
	return "", false
}

func (w wheel) cached(ctx context.Context, progress io.Writer) (string, error) {
	dir, err := cachedir.Path("onnxruntime", w.project+"-"+Version+"-"+w.platform)
	if err != nil {
		return "", err
	}
	if !w.presentIn(dir) {
		if progress == nil {
			progress = io.Discard
		}
		if err := w.install(ctx, dir, progress); err != nil {
			return "", fmt.Errorf("fetching ONNX Runtime %s (to use a copy of your own, set %s): %w", Version, Env, err)
		}
	}
	return filepath.Join(dir, w.libraries[0]), nil
}

func (w wheel) presentIn(dir string) bool {
	for _, name := range w.libraries {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			return false
		}
	}
	return true
}
