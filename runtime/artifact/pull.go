package artifact

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/retry"
)

// Download writes a tree's files into dir, but for those that are there already.
// If it fails, dir holds a part of them.
func (c *Client) Download(ctx context.Context, digest, dir string) error {
	files, err := c.Checkout(ctx, dir, digest)
	if err != nil {
		return err
	}
	return files.FetchWhere(ctx, func(string) bool { return true })
}

func inParallel(ctx context.Context, files []File, do func(context.Context, File) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, f := range files {
		group.Go(func() error { return do(ctx, f) })
	}
	return group.Wait()
}

// tree gives a tree and the bytes that its digest names.
func (c *Client) tree(ctx context.Context, digest string) (*Tree, []byte, error) {
	if err := CheckDigest(digest); err != nil {
		return nil, nil, err
	}
	var data []byte
	err := c.do(ctx, request{method: http.MethodGet, path: c.path("trees", digest), read: func(_ int, body io.Reader) (err error) {
		if data, err = io.ReadAll(io.LimitReader(body, MaxTreeBytes)); err == nil && Digest(data) != digest {
			return ErrCorrupt
		}
		return err
	}})
	if err != nil {
		return nil, nil, fmt.Errorf("fetching %s: %w", digest, err)
	}
	tree, err := ParseTree(data)
	return tree, data, err
}

// fetch streams one file to path, resuming where a broken transfer stopped.
func (c *Client) fetch(ctx context.Context, f File, path string) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	d := &download{want: f, out: out, hash: sha256.New()}
	err = c.do(ctx, request{
		method: http.MethodGet, path: c.path("blobs", f.Digest),
		offset: func() int64 { return d.have },
		read: func(status int, body io.Reader) error {
			err := d.read(status, body)
			if errors.Is(err, ErrCorrupt) {
				// If the store's own copy is bad it drops it, and the manager has it rebuilt.
				_ = c.attempt(ctx, request{method: http.MethodPost, path: c.path("blobs", f.Digest, "verify")})
			}
			return err
		},
	})
	if err = errors.Join(err, out.Close()); err != nil {
		_ = os.Remove(path) // the error to report is the first
	}
	return doing("fetching "+f.Path, err)
}

// download is a file on its way in. It is hashed as it is written.
type download struct {
	want File
	out  *os.File
	hash hash.Hash
	have int64
}

func (d *download) read(status int, body io.Reader) error {
	if status != http.StatusPartialContent {
		d.restart()
	}
	if _, err := io.CopyBuffer(d, io.LimitReader(body, d.want.Size-d.have), make([]byte, min(d.want.Size+1, 1<<20))); err != nil {
		return err
	}
	if got := digestOfSum(d.hash.Sum(nil)); got != d.want.Digest || d.have != d.want.Size {
		err := fmt.Errorf("%w: wanted %d bytes with %s, got %d with %s", ErrCorrupt, d.want.Size, d.want.Digest, d.have, got)
		d.restart()
		return err
	}
	return nil
}

func (d *download) restart() {
	d.have = 0
	d.hash.Reset()
}

func (d *download) Write(p []byte) (int, error) {
	n, err := d.out.WriteAt(p, d.have)
	d.hash.Write(p[:n])
	d.have += int64(n)
	return n, retry.Final(err) // a full disk is not the store's fault
}
