package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"unirvqa.io/unirvqa/runtime/source"
)

// spool holds many contents, end to end, in one scratch file. So no name from
// an archive or a repository is ever a path on this machine.
type spool struct {
	file *os.File
	w    *bufio.Writer
	size int64
}

// extent is one content of a spool.
type extent struct{ offset, size int64 }

// newSpool is called while the session lists. The spool lasts until Close.
func (s *session) newSpool() (*spool, error) {
	file, err := s.scratchFile()
	if err != nil {
		return nil, err
	}
	s.held = append(s.held, file)
	return &spool{file: file, w: bufio.NewWriterSize(file, 256<<10)}, nil
}

// reset empties the spool for another attempt.
func (s *spool) reset() error {
	s.w.Reset(s.file)
	s.size = 0
	_, err := s.file.Seek(0, io.SeekStart)
	return errors.Join(err, s.file.Truncate(0))
}

func (s *spool) Write(p []byte) (int, error) {
	n, err := s.w.Write(p)
	s.size += int64(n)
	return n, err
}

func (s *spool) read(e extent) ([]byte, error) {
	if e.offset+e.size > s.size-int64(s.w.Buffered()) {
		if err := s.w.Flush(); err != nil {
			return nil, err
		}
	}
	content := make([]byte, e.size)
	_, err := s.file.ReadAt(content, e.offset)
	return content, err
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

// openExtent is a File's Open for what is already on disk.
func openExtent(f *os.File, e extent) func(context.Context) (io.ReadCloser, error) {
	return func(context.Context) (io.ReadCloser, error) {
		return section{io.NewSectionReader(f, e.offset, e.size)}, nil
	}
}

// tree gathers the wanted entries of a commit or of archives. A later entry
// replaces an earlier one of its name.
type tree struct {
	*spool
	keep    selection
	entries map[string]entry
	seen    int
}

// entry is a file with a version, a link, or a fault.
type entry struct {
	extent
	version string
	open    func(context.Context) (io.ReadCloser, error) // if it is not in the spool
	link    string
	fault   error
}

func (s *session) newTree() (*tree, error) {
	spool, err := s.newSpool()
	return &tree{spool: spool, keep: s.keep, entries: map[string]entry{}}, err
}

// admit counts an entry, wanted or not, and gives its name as a File has it.
func (t *tree) admit(name string) (string, error) {
	if t.seen++; t.seen > maxEntries {
		return "", errTooMany
	}
	if len(name) > maxName {
		return "", permanentf("the name %.60q... is over the limit of %d bytes", name, maxName)
	}
	clean := validText(path.Clean(name))
	if !fs.ValidPath(clean) {
		return "", permanentf("the entry %q leaves the source's root", name)
	}
	return clean, nil
}

const maxLFSPointer = 1024

var errLFS = errors.New("a Git LFS pointer, whose content is not fetched")

func (t *tree) files() ([]source.File, error) {
	files := make([]source.File, 0, len(t.entries))
	var total int64 // many entries may share one content
	for name, e := range t.entries {
		if total += min(e.size, maxBytes+1); total > maxBytes {
			return nil, errTooLarge
		}
		if e.link != "" {
			if e.fault = t.linkFault(name, e.link); e.fault == nil {
				continue
			}
		}
		if e.fault == nil && e.open == nil && e.size < maxLFSPointer {
			content, err := t.read(e.extent)
			if err != nil {
				return nil, err
			}
			if bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/")) {
				e.fault = errLFS
			}
		}
		if e.fault != nil {
			files = append(files, source.File{Name: name, Err: e.fault})
			continue
		}
		if e.open == nil {
			e.open = openExtent(t.file, e.extent)
		}
		files = append(files, source.File{Name: name, Size: e.size, Version: e.version, Open: e.open})
	}
	return files, t.w.Flush()
}

// linkFault is nil for a link to a file that is listed under its own name.
func (t *tree) linkFault(name, link string) error {
	target := validText(path.Join(path.Dir(name), link))
	if strings.HasPrefix(link, "/") || !fs.ValidPath(target) {
		return errors.New("a link that leaves the source's root")
	}
	if t.entries[target].version == "" {
		return fmt.Errorf("a link to %q, which is not followed", target)
	}
	return nil
}
