package library

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// install makes dir hold the wheel's libraries. The folder appears whole or not at all.
func (w wheel) install(ctx context.Context, dir string, progress io.Writer) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if w.presentIn(dir) {
		return nil
	}

	// The lock makes a fixed name safe, and so what a killed run left is cleared.
	work := dir + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	unpacked := filepath.Join(work, "unpacked")
	if err := os.MkdirAll(unpacked, 0o755); err != nil {
		return err
	}

	fmt.Fprintf(progress, "Fetching %s %s with pip\n", w.project, Version)
	file, err := w.download(ctx, work)
	if err != nil {
		return err
	}
	if err := w.unpack(file, unpacked); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(unpacked, dir)
}

// download has pip save the wheel in dir, from whichever index the user's pip is set to.
func (w wheel) download(ctx context.Context, dir string) (string, error) {
	python, err := findPython(ctx, dir)
	if err != nil {
		return "", err
	}
	out, err := pip(ctx, python, dir, "download", "--quiet", "--no-input", "--disable-pip-version-check",
		"--no-deps", "--only-binary", ":all:", "--implementation", "cp", "--python-version", pythonVersion,
		"--platform", w.platform, "--dest", dir, w.project+"=="+Version)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", fmt.Errorf("pip download: %w: %s", err, out)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".whl" {
			return filepath.Join(dir, entry.Name()), nil
		}
	}
	return "", errors.New("pip download saved no wheel")
}

// findPython returns an interpreter that has pip.
func findPython(ctx context.Context, dir string) (string, error) {
	for _, python := range []string{"python3", "python", "py"} {
		if _, err := pip(ctx, python, dir, "--version"); err == nil {
			return python, nil
		}
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", errors.New("pip is missing: `python3 -m pip --version` fails; install Python 3 with pip")
}

// pip runs in dir, because Python would prefer a pip.py in the user's working folder.
func pip(ctx context.Context, python, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, python, append([]string{"-m", "pip"}, args...)...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// unpack checks the wheel's digest and copies the libraries and notices to dir.
func (w wheel) unpack(file, dir string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, f)
	if err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != w.sha256 {
		return fmt.Errorf("%s has sha256 %s, not the pinned %s; check pip's index and cache", filepath.Base(file), got, w.sha256)
	}
	archive, err := zip.NewReader(f, size)
	if err != nil {
		return err
	}
	for folder, names := range map[string][]string{"onnxruntime/capi": w.libraries, "onnxruntime": notices} {
		for _, name := range names {
			if err := extract(archive, path.Join(folder, name), filepath.Join(dir, name)); err != nil {
				return fmt.Errorf("unpacking %s: %w", filepath.Base(file), err)
			}
		}
	}
	return nil
}

func extract(archive *zip.Reader, name, dst string) error {
	in, err := archive.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.Create(dst)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close())
}
