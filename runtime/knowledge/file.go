package knowledge

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// open opens the file and checks its size.
func (f file) open(dir string) (*os.File, error) {
	handle, err := os.Open(filepath.Join(dir, f.Name))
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
func (f file) copyTo(w io.Writer, dir string) error {
	handle, err := f.open(dir)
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
