// Command onnxruntime lays out ONNX Runtime for an image or an archive. It fetches the
// pinned wheel with pip if the user's cache lacks it, and writes the libraries
// to PREFIX/lib and their notices to PREFIX/share/doc/onnxruntime.
// For Linux, PREFIX/lib/libonnxruntime.so links to the one to load.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"unirvqa.io/unirvqa/runtime/onnx/library"
)

func main() {
	log.SetFlags(0)
	goos := flag.String("os", runtime.GOOS, "the system, as Go names it")
	goarch := flag.String("arch", runtime.GOARCH, "the architecture, as Go names it")
	cuda := flag.Bool("cuda", false, "take the CUDA build")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: onnxruntime [-os OS] [-arch ARCH] [-cuda] PREFIX")
	}
	if err := install(flag.Arg(0), *goos, *goarch, *cuda); err != nil {
		log.Fatal(err)
	}
}

func install(prefix, goos, goarch string, cuda bool) error {
	from, err := library.Folder(context.Background(), goos, goarch, cuda, os.Stderr)
	if err != nil {
		return err
	}
	lib, doc := filepath.Join(prefix, "lib"), filepath.Join(prefix, "share", "doc", "onnxruntime")
	if err := os.CopyFS(doc, os.DirFS(from)); err != nil {
		return err
	}
	if err := os.MkdirAll(lib, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(doc)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "lib") {
			if err := os.Rename(filepath.Join(doc, name), filepath.Join(lib, name)); err != nil {
				return err
			}
		}
	}
	if goos != "linux" {
		return nil
	}
	return os.Symlink("libonnxruntime.so."+library.Version, filepath.Join(lib, "libonnxruntime.so"))
}
