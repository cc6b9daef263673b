package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// maxCorrupt is how many whole downloads may have the wrong digest. The first
// can be the fault of bytes that an earlier run left.
const maxCorrupt = 2

// download makes blob hold f. The caller holds the blob's lock. Bytes gather
// beside the blob, where a later call resumes from them.
func (c *Client) download(ctx context.Context, f File, want digest, blob string) error {
	partial := blob + ".incomplete"
	for corrupt := 1; ; corrupt++ {
		if err := c.complete(ctx, f, partial); err != nil {
			return err
		}
		err := want.check(partial)
		if err == nil {
			return os.Rename(partial, blob)
		}
		if !errors.Is(err, ErrDigest) {
			return err
		}
		if removal := os.Remove(partial); removal != nil || corrupt == maxCorrupt {
			return errors.Join(err, removal)
		}
		c.retrying(f, err)
	}
}

// complete adds the rest of f to the file at path.
func (c *Client) complete(ctx context.Context, f File, path string) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	var furthest int64
	err = c.retry(ctx, f, func() (bool, error) {
		offset, err := out.Seek(0, io.SeekEnd)
		if err != nil {
			return false, err
		}
		furthest = max(furthest, offset)
		reached, err := c.receive(ctx, f, out, offset)
		return reached > furthest, err
	})
	if err == nil {
		err = out.Sync()
	}
	return errors.Join(err, out.Close())
}

// receive makes one request for the bytes from offset on, and returns how far it got.
func (c *Client) receive(ctx context.Context, f File, out *os.File, offset int64) (int64, error) {
	resp, err := c.send(ctx, http.MethodGet, f, offset)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK: // the whole file, whatever was asked for
		offset = 0
		if err := out.Truncate(0); err != nil {
			return 0, err
		}
	case http.StatusPartialContent:
		if got := resp.Header.Get("Content-Range"); !strings.HasPrefix(got, fmt.Sprintf("bytes %d-", offset)) {
			return 0, transient{errors.Join(fmt.Errorf("asked for the bytes from %d and got %q", offset, got), out.Truncate(0))}
		}
	case http.StatusRequestedRangeNotSatisfiable: // nothing is missing, which the digest will confirm or not
		return offset, nil
	default:
		return 0, statusError(resp)
	}
	m := c.newMeter(f, offset, resp.ContentLength)
	n, err := io.CopyBuffer(io.MultiWriter(io.NewOffsetWriter(out, offset), m), resp.Body, make([]byte, 256<<10))
	m.finish()
	return offset + n, err
}
