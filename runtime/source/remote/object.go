package remote

import (
	"compress/gzip"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"unirvqa.io/unirvqa/runtime/retry"
)

// object is one version of something to download. Its get may fill in what only a reply tells.
type object struct {
	size    int64  // negative if it is not known
	digest  string // ALGORITHM:HEX, or empty
	gzipped bool   // by Content-Encoding
	// get asks for the bytes from offset on. The body may start at 0 instead.
	get func(ctx context.Context, offset int64) (body io.ReadCloser, start int64, err error)
}

var hashes = map[string]func() hash.Hash{
	"sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New, "md5": md5.New,
	"crc32c": func() hash.Hash { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) },
}

// scratchFile has no name, so it is gone when it is closed or the process is killed.
func (s *session) scratchFile() (*os.File, error) {
	f, err := os.CreateTemp(s.Scratch, "unirvqa-source-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// fetch downloads o to a scratch file, and checks it before anyone reads a byte.
// It resumes a download that breaks off, and repeats one that is corrupt.
func (s *session) fetch(ctx context.Context, o *object) (*os.File, error) {
	f, err := s.scratchFile()
	if err != nil {
		return nil, err
	}
	var have, furthest int64
	err = s.retry(ctx, func() (err error) {
		before := have
		if have, err = o.receive(ctx, f, have); err == nil {
			if err = o.check(f, have); err != nil {
				have = 0
			}
		} else if have > max(before, furthest) && o.size >= 0 {
			furthest, err = have, retry.Gained(err)
		}
		return err
	})
	if err == nil {
		err = f.Truncate(have)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	o.size = have
	return f, nil
}

// receive makes one request, and returns how many good bytes f then has.
func (o *object) receive(ctx context.Context, f *os.File, have int64) (int64, error) {
	body, start, err := o.get(ctx, have)
	if hasStatus(err, http.StatusRequestedRangeNotSatisfiable) {
		return 0, err
	} else if err != nil {
		return have, err
	}
	defer body.Close()
	if start != 0 && start != have {
		return 0, fmt.Errorf("asked for the bytes from %d, and got others", have)
	}
	if o.size > maxBytes {
		return 0, errTooLarge
	}
	limit := o.size
	if limit < 0 {
		limit = maxBytes
	}
	n, err := copyBytes(io.NewOffsetWriter(f, start), io.LimitReader(body, limit+1-start))
	switch have = start + n; {
	case have > maxBytes:
		return 0, errTooLarge
	case have > limit:
		return 0, fmt.Errorf("the download is longer than its %d bytes", o.size)
	case err != nil && have == o.size: // a checksum at its end
		return 0, fmt.Errorf("the download is corrupt: %w", err)
	case err != nil:
		return have, fmt.Errorf("the download broke off after %d bytes: %w", have, err)
	case have < o.size:
		return have, fmt.Errorf("the download broke off after %d of %d bytes", have, o.size)
	}
	return have, nil
}

func (o *object) check(f *os.File, size int64) error {
	if o.digest == "" {
		return nil
	}
	algorithm, _, _ := strings.Cut(o.digest, ":")
	got, err := digestOf(algorithm, io.NewSectionReader(f, 0, size))
	if err == nil && got != o.digest {
		err = fmt.Errorf("the download is corrupt: its digest is %s, not %s", got, o.digest)
	}
	return err
}

func digestOf(algorithm string, r io.Reader) (string, error) {
	newHash, ok := hashes[algorithm]
	if !ok {
		return "", permanentf("digests of kind %q are not known", algorithm)
	}
	sum := newHash()
	_, err := copyBytes(sum, r)
	return algorithm + ":" + hex.EncodeToString(sum.Sum(nil)), err
}

// open is a File's Open for an object that is downloaded on demand.
func (s *session) open(ctx context.Context, name string, o *object) (io.ReadCloser, error) {
	f, err := s.fetch(ctx, o)
	if err != nil {
		return nil, s.report(ctx, fmt.Errorf("reading %s: %w", name, err))
	}
	if !o.gzipped {
		return f, nil
	}
	plain, err := gzip.NewReader(f)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("its Content-Encoding says gzip: %w", err), f.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{plain, f}, nil
}

// rangeFrom is the Range header for an offset.
func rangeFrom(offset int64) string {
	if offset == 0 {
		return ""
	}
	return fmt.Sprintf("bytes=%d-", offset)
}

// startOf reads a Content-Range header. It is negative if that is malformed.
func startOf(contentRange string) (start int64) {
	if _, err := fmt.Sscanf(contentRange, "bytes %d-", &start); err != nil && contentRange != "" {
		return -1
	}
	return start
}

// bodyOf is an object's get, from a reply.
func bodyOf(resp *http.Response, err error) (io.ReadCloser, int64, error) {
	if err != nil {
		return nil, 0, err
	}
	return resp.Body, startOf(resp.Header.Get("Content-Range")), nil
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// copyBytes is io.Copy without a new buffer for each of many small files.
func copyBytes(w io.Writer, r io.Reader) (int64, error) {
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{w}, r, buffer[:])
}
