package remote

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// An archive may unpack to freeBytes, and to maxRatio times its size more.
const (
	freeBytes = 1 << 30
	maxRatio  = 200
)

// unpacker adds one archive to a tree.
type unpacker struct {
	*tree
	ctx    context.Context
	budget int64 // of unpacked bytes, wanted or not
}

// unpack reads a zip, or a tar that is plain or in gzip, bzip2 or zstd. An
// archive that is damaged anywhere is refused whole.
func (t *tree) unpack(ctx context.Context, archive io.ReaderAt, size int64) error {
	u := unpacker{t, ctx, min(freeBytes+maxRatio*size, maxBytes-t.size)}
	r := bufio.NewReaderSize(io.NewSectionReader(archive, 0, size), 64<<10)
	magic, _ := r.Peek(512) // a short file is a truncated tar
	var err error
	switch has := func(prefix string) bool { return bytes.HasPrefix(magic, []byte(prefix)) }; {
	case len(magic) == 512 && string(magic[257:262]) == "ustar": // whatever its first name begins with
		err = u.readTar(r)
	case has("PK"):
		err = u.readZip(archive, size)
	case has("\x1f\x8b"):
		var plain *gzip.Reader
		if plain, err = gzip.NewReader(r); err == nil {
			err = u.readTar(plain)
		}
	case has("BZh"):
		err = u.readTar(bzip2.NewReader(r))
	case has("\x28\xb5\x2f\xfd"):
		var plain *zstd.Decoder
		if plain, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20)); err == nil {
			defer plain.Close()
			err = u.readTar(plain)
		}
	default:
		err = u.readTar(r)
	}
	if err == nil || is[*fs.PathError](err) || ctx.Err() != nil {
		return err
	}
	return permanentf("unpacking the archive: %w", err)
}

func (u *unpacker) spend(size uint64) error {
	if size > uint64(u.budget) {
		return fmt.Errorf("it holds over %d GiB and %d times its size, or over %d GiB, which are the limits", freeBytes>>30, maxRatio, maxBytes>>30)
	}
	u.budget -= int64(size)
	return u.ctx.Err()
}

// add takes one entry. It calls open only for a wanted file, or a link, whose content is its target.
func (u *unpacker) add(name string, mode fs.FileMode, size uint64, open func() (io.ReadCloser, error)) error {
	name, err := u.admit(name)
	if err == nil {
		err = u.spend(size)
	}
	isLink := mode&fs.ModeSymlink != 0
	switch {
	case err != nil:
		return err
	case strings.HasPrefix(path.Base(name), ".wh."):
		return errors.New("it is an image's layer that deletes files")
	case mode.IsDir() || name == "." || !u.keep.file(name):
		return nil
	case !mode.IsRegular() && !isLink:
		u.entries[name] = entry{fault: errors.New("not a regular file")}
		return nil
	}
	content, err := open()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer content.Close()
	e := entry{offset: u.size}
	if isLink {
		var target []byte
		target, err = io.ReadAll(io.LimitReader(content, maxName))
		e.link = path.Clean(string(target))
	} else {
		e.version, err = digestOf("sha256", io.TeeReader(content, u.spool))
		e.size = u.size - e.offset
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	u.entries[name] = e
	return nil
}

// endWatcher notes a read past the end. archive/tar takes an archive that was
// cut between two entries for a whole one, but makes no such read in that.
type endWatcher struct {
	io.Reader
	overrun bool
}

func (w *endWatcher) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.overrun = w.overrun || n == 0 && err == io.EOF
	return n, err
}

// maxPadding bounds what may follow a tar's end.
const maxPadding = 64 << 20

func (u *unpacker) readTar(r io.Reader) error {
	watcher := &endWatcher{Reader: r}
	for entries := tar.NewReader(watcher); ; {
		h, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF) && watcher.overrun:
			return errors.New("it is truncated")
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, io.LimitReader(r, maxPadding)) // a compressed stream ends with its checksum
			return err
		case err != nil:
			return err
		}
		if err := u.addTarEntry(h, entries); err != nil {
			return err
		}
	}
}

func (u *unpacker) addTarEntry(h *tar.Header, content io.Reader) error {
	mode := h.FileInfo().Mode()
	switch h.Typeflag {
	case tar.TypeXGlobalHeader:
		h.Name = "."
	case tar.TypeSymlink:
		content = strings.NewReader(h.Linkname)
	case tar.TypeLink:
		name, err := u.admit(h.Name)
		if err == nil && name != "." && u.keep.file(name) {
			e := u.entries[validText(path.Clean(h.Linkname))]
			if e.version == "" {
				e = entry{fault: fmt.Errorf("a hard link to %.200q, which is not among the source's files", h.Linkname)}
			}
			u.entries[name] = e
			err = u.spend(uint64(e.size))
		}
		return err
	}
	return u.add(h.Name, mode, uint64(max(h.Size, 0)), func() (io.ReadCloser, error) { return io.NopCloser(content), nil })
}

func (u *unpacker) readZip(archive io.ReaderAt, size int64) error {
	entries, err := zip.NewReader(archive, size)
	if err != nil {
		return err
	}
	for _, f := range entries.File {
		name, mode := strings.ReplaceAll(f.Name, `\`, "/"), f.Mode() // as some Windows programs write them
		if strings.HasSuffix(name, "/") {
			mode = fs.ModeDir
		}
		if f.Flags&1 != 0 {
			return fmt.Errorf("%q is encrypted", name)
		}
		// archive/zip fails an entry that is longer than it says.
		if err := u.add(name, mode, f.UncompressedSize64, f.Open); err != nil {
			return err
		}
	}
	return nil
}

// fetchArchive downloads o and adds its files to t.
func (s *session) fetchArchive(ctx context.Context, t *tree, o *object) error {
	f, err := s.fetch(ctx, o)
	if err != nil {
		return err
	}
	defer f.Close()
	return t.unpack(ctx, f, o.size)
}
