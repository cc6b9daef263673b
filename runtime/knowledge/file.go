package knowledge

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// file is an immutable file, named from the index's folder.
type file struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	CRC32C uint32 `json:"crc32c"`
}

// reader reads the files of a folder, and checks them.
type reader struct {
	dir string
	// fetch, if set, supplies a file that is missing.
	fetch    func(name string) error
	fetching sync.Mutex
}

// open opens the file and checks its size.
func (r *reader) open(f file) (*os.File, error) {
	r.fetching.Lock()
	defer r.fetching.Unlock()
	handle, err := os.Open(filepath.Join(r.dir, f.Name))
	if errors.Is(err, fs.ErrNotExist) && r.fetch != nil {
		if err := r.fetch(f.Name); err != nil {
			return nil, fmt.Errorf("fetching %s: %w", f.Name, err)
		}
		handle, err = os.Open(filepath.Join(r.dir, f.Name))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged(f.Name, errors.New("it is missing"))
	}
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err == nil && info.Size() != f.Size {
		err = damaged(f.Name, fmt.Errorf("it has %d bytes, not %d", info.Size(), f.Size))
	}
	if err != nil {
		handle.Close()
		return nil, err
	}
	return handle, nil
}

// copyTo writes the file to w and checks its checksum.
func (r *reader) copyTo(w io.Writer, f file) error {
	handle, err := r.open(f)
	if err != nil {
		return err
	}
	defer handle.Close()
	sum := crc32.New(castagnoli)
	if _, err := io.Copy(io.MultiWriter(w, sum), handle); err != nil {
		return err
	}
	if sum.Sum32() != f.CRC32C {
		return damaged(f.Name, errChecksum)
	}
	return nil
}

func (r *reader) read(f file) ([]byte, error) {
	var data bytes.Buffer
	err := r.copyTo(&data, f)
	return data.Bytes(), err
}

// readPacked undoes folder.pack.
func (r *reader) readPacked(f file) ([]byte, error) {
	packed, err := r.read(f)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
	if err != nil {
		return nil, damaged(f.Name, err)
	}
	return data, nil
}

// readJSON undoes folder.packJSON.
func (r *reader) readJSON(f file, v any) error {
	data, err := r.readPacked(f)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return damaged(f.Name, err)
	}
	return nil
}

// mapUnchecked leaves the checksum to its caller.
func (r *reader) mapUnchecked(f file) (mmap.MMap, error) {
	handle, err := r.open(f)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	data, err := mmap.Map(handle, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", f.Name, err)
	}
	return data, nil
}

func (r *reader) mapFile(f file) (mmap.MMap, error) {
	data, err := r.mapUnchecked(f)
	if err == nil && crc32.Checksum(data, castagnoli) != f.CRC32C {
		return nil, errors.Join(damaged(f.Name, errChecksum), data.Unmap())
	}
	return data, err
}

func unmap(all ...mmap.MMap) (err error) {
	for _, m := range all {
		if m != nil {
			err = errors.Join(err, m.Unmap())
		}
	}
	return err
}

// view reads memory as values of a type that has no pointers. Like package
// plaid's, these formats are little-endian.
func view[T, From any](data []From) []T {
	var to T
	var from From
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

// take views the next n values of *data and moves past them. If there are too
// few, it sets *data to nil.
func take[T any](data *[]byte, n int) []T {
	all := view[T](*data)
	if n < 0 || n > len(all) {
		*data = nil
		return nil
	}
	*data = (*data)[len(view[byte](all[:n])):]
	return all[:n]
}

// describe makes a finished file durable, and returns its entry under that name.
func describe(path, name string) (file, error) {
	handle, err := os.Open(path)
	if err != nil {
		return file{}, err
	}
	defer handle.Close()
	sum := crc32.New(castagnoli)
	size, err := io.Copy(sum, handle)
	if err != nil {
		return file{}, err
	}
	return file{name, size, sum.Sum32()}, handle.Sync()
}

// syncFolder makes the names in a folder durable.
func syncFolder(dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}
