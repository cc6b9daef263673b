package artifact

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"
)

// Push stores the folder dir, and sends only the files that the store lacks.
// It is for Jobs and the manager.
func (c *Client) Push(ctx context.Context, dir string) (*Tree, error) {
	folder := os.DirFS(dir)
	tree, err := scan(ctx, folder)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", dir, err)
	}
	return tree, c.push(ctx, tree, func(path string) (io.ReadCloser, error) { return folder.Open(path) })
}

// PushFiles is Push for files held in memory, keyed by path. It gives the
// tree's digest.
func (c *Client) PushFiles(ctx context.Context, contents map[string][]byte) (string, error) {
	tree, err := TreeOf(contents)
	if err != nil {
		return "", err
	}
	return tree.Digest(), c.push(ctx, tree, func(path string) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(contents[path])), nil
	})
}

// push sends the tree first. From then on collection spares its files, so one
// that the store says it has cannot vanish before the push ends.
func (c *Client) push(ctx context.Context, tree *Tree, open func(path string) (io.ReadCloser, error)) error {
	var lacking Digests
	if err := c.call(ctx, http.MethodPut, c.path("trees", tree.Digest()), tree, &lacking); err != nil {
		return fmt.Errorf("storing a list of %d files: %w", len(tree.Files), err)
	}
	lacks := make(map[string]bool, len(lacking.Digests))
	for _, digest := range lacking.Digests {
		lacks[digest] = true
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, f := range tree.Blobs() {
		if !lacks[f.Digest] {
			continue
		}
		group.Go(func() error {
			return doing("storing "+f.Path, c.do(ctx, request{
				method: http.MethodPut, path: c.path("blobs", f.Digest), size: f.Size,
				body: func() (io.ReadCloser, error) { return open(f.Path) },
			}))
		})
	}
	return group.Wait()
}

func scan(ctx context.Context, folder fs.FS) (*Tree, error) {
	var files []File
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is not a regular file", path)
		}
		f, err := describe(folder, path)
		if err != nil {
			return err
		}
		files = append(files, f)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return NewTree(files)
}

func describe(folder fs.FS, path string) (File, error) {
	f, err := folder.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, f)
	return File{Path: path, Size: size, Digest: digestOfSum(hash.Sum(nil))}, err
}
