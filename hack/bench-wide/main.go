//go:build linux

// Command bench-wide times each command of the built program and each route of
// its server, cold and warm, on tiny inputs and on large ones that it makes.
//
//	go run ./hack/bench-wide [import] [ask] [index] [serve] [pdf] [files] [records] [pictures]
//
// The first four parts use the preset base. The others use the tiny encoder, so
// that their figures are the program's and not the model's.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/onnx/library"
)

type bench struct {
	workbench.Bench
	// cache is the program's cache folder, which is not the user's. library is ONNX Runtime.
	cache, library string
}

func main() {
	var b bench
	part := func(name string, run func(context.Context) error) workbench.Part {
		return workbench.Part{Name: name, Run: func(ctx context.Context) error {
			if err := b.prepare(ctx); err != nil {
				return err
			}
			return run(ctx)
		}}
	}
	b.Main("bench-wide", []workbench.Part{
		part("import", b.importing), part("ask", b.ask), part("index", b.index), part("serve", b.serve),
		part("pdf", b.pdf), part("files", b.files), part("records", b.records), part("pictures", b.pictures),
	})
}

// prepare gives the program its own cache, with the tiny model in it, and prints the table's head.
func (b *bench) prepare(ctx context.Context) (err error) {
	if b.cache != "" {
		return nil
	}
	if b.library, err = library.Path(ctx, false, os.Stderr); err != nil {
		return err
	}
	if b.cache, err = filepath.Abs(filepath.Join(b.Kept, "cache")); err != nil {
		return err
	}
	if err := errors.Join(os.Setenv(cachedir.Env, b.cache), os.Setenv(library.Env, b.library)); err != nil {
		return err
	}
	b.Note("", "%s", fmt.Sprintf(columns, "Cold", "Warm", "Resident"))
	return workbench.Call(b.Command(ctx, "model", "import"), nil)
}
