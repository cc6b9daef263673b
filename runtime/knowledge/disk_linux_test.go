package knowledge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// smallDisk mounts a file system in memory, and returns its folder.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"); err != nil {
		t.Skipf("mounting a tmpfs needs root: %v", err)
	}
	t.Cleanup(func() { check(unix.Unmount(dir, 0)) })
	return dir
}

func TestAFullDiskIsAnErrorAndKeepsTheOldGeneration(t *testing.T) {
	f, disk := newFixture(t), smallDisk(t)
	f.dir = filepath.Join(disk, "index")
	f.write("facts.jsonl", facts(0, 10))
	first := f.sync()
	f.write("facts.jsonl", facts(0, 1000))
	for spare := first.Bytes + 32<<10; ; spare = spare * 3 / 2 {
		check(unix.Mount("", disk, "", unix.MS_REMOUNT, fmt.Sprint("size=", spare)))
		_, err := f.trySync()
		if !errors.Is(err, ErrNoSpace) {
			expectError(t, "with room enough", err, nil)
			expect(t, "a small disk was refused first", spare > 1<<20, true)
			break
		}
		expect(t, "passages on a full disk", len(f.ids()), 10)
	}
	expect(t, "passages", len(f.ids()), 1000)
}

func TestTheListedFilesOpenReadOnly(t *testing.T) {
	f := newFixture(t)
	f.write("facts.jsonl", facts(0, 10))
	f.sync()
	link := func(dir string, place func(from, to string) error) {
		for _, name := range must(Files(f.dir)) {
			check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
			check(place(filepath.Join(f.dir, name), filepath.Join(dir, name)))
			check(os.Chmod(filepath.Join(dir, name), 0o444))
		}
		f.dir = dir
	}
	link(t.TempDir(), os.Link)
	expect(t, "passages through hard links", len(f.ids()), 10)

	link(smallDisk(t), func(from, to string) error { return os.WriteFile(to, must(os.ReadFile(from)), 0o444) })
	check(unix.Mount("", f.dir, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	expect(t, "passages on a read-only file system", len(f.ids()), 10)
}
