package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/source"
)

const parallelDownloads = 4

// Download copies all files of s into dir, which it makes if need be. A file that
// cannot be read fails it, and so does a source with none. After a failure dir
// may hold a part.
func Download(ctx context.Context, s source.Source, dir string) error {
	files, err := s.Files(ctx)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return permanentf("the source has no files")
	}
	for _, f := range files {
		if f.Err != nil {
			return permanentf("reading %s: %w", f.Name, f.Err)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, f := range files {
		group.Go(func() error { return save(running, root, f) })
	}
	return group.Wait()
}

func save(ctx context.Context, root *os.Root, f source.File) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	name := cmp.Or(f.Name, "file")
	in, err := f.Open(ctx)
	if errors.Is(err, source.ErrUnavailable) {
		return err
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	defer in.Close()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	out, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
