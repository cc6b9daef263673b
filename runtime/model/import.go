package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/cachedir"
	"unirvqa.io/unirvqa/runtime/convert"
	"unirvqa.io/unirvqa/runtime/hub"
	"unirvqa.io/unirvqa/runtime/tokenizer"
)

// conversions bounds the checkpoints converted at once, and so the memory.
const conversions = 2

// Import converts src into a bundle at dst, which must be absent or empty. The
// bundle appears whole or not at all.
func Import(ctx context.Context, src Source, dst string, opts Options) (*bundle.Manifest, error) {
	if entries, _ := os.ReadDir(dst); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty; name a new folder for the bundle", dst)
	}
	if isBundle(src.Dir) {
		return copyBundle(src.Dir, dst)
	}
	opts, err := opts.resolved()
	if err != nil {
		return nil, err
	}
	f := fetcher{hub.New(opts.Progress), src.Dir}
	r, err := f.recipe(ctx, src)
	if err != nil {
		return nil, err
	}
	return f.build(ctx, r, dst, opts)
}

// Fetch downloads the checkpoints of src into the hub's cache, and converts nothing.
func Fetch(ctx context.Context, src Source, progress io.Writer) error {
	f := fetcher{hub.New(progress), src.Dir}
	r, err := f.recipe(ctx, src)
	for _, p := range r.parts() {
		if err == nil {
			_, err = f.files(ctx, p)
		}
	}
	return err
}

// Resolve returns the folder of a bundle of src that meets need. Unless src is
// a bundle already, that is one in the user's cache, imported on first use.
func Resolve(ctx context.Context, src Source, need Need, opts Options) (string, error) {
	asked := opts.Precision
	opts, err := opts.resolved()
	if err != nil {
		return "", err
	}
	if isBundle(src.Dir) {
		cachedir.Use(src.Dir)
		m, err := bundle.Read(src.Dir)
		if err == nil && asked != "" && m.Precision != opts.Precision {
			err = fmt.Errorf("the bundle %s is %s; for %s, import its source again", src.Dir, m.Precision, opts.Precision)
		}
		return src.Dir, err
	}
	f := fetcher{hub.New(opts.Progress), src.Dir}
	r, err := f.recipe(ctx, src)
	if err != nil {
		return "", err
	}
	var dir string
	for have := Everything; have <= need; have++ {
		if dir, err = f.cached(ctx, r.only(have), opts); err != nil {
			return "", err
		}
		if cachedir.Use(dir); isBundle(dir) {
			return dir, nil
		}
	}
	cachedir.Prune(dir)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for another import of the model: %w", err)
	}
	defer lock.Close()
	if isBundle(dir) {
		return dir, nil
	}
	// With the lock held, whatever else bears the name is from an import that was killed.
	unfinished, _ := filepath.Glob(dir + unfinishedSuffix + "*")
	for _, stale := range append(unfinished, dir) {
		if err := os.RemoveAll(stale); err != nil {
			return "", err
		}
	}
	_, err = f.build(ctx, r.only(need), dir, opts)
	return dir, err
}

func isBundle(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, bundle.ManifestFile))
	return dir != "" && err == nil
}

// cached names the recipe's folder in the cache. A commit stands for a
// repository's files; a local file is known by its place, size and time.
func (f fetcher) cached(ctx context.Context, r recipe, opts Options) (string, error) {
	key := []any{bundle.FormatOf(r.Architecture), convert.Version, r}
	for _, p := range r.parts() {
		if p.Repo != "" {
			continue
		}
		files, err := f.files(ctx, p)
		if err != nil {
			return "", err
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			absolute, absErr := filepath.Abs(files[name])
			info, err := os.Stat(absolute)
			if err = errors.Join(absErr, err); err != nil {
				return "", err
			}
			key = append(key, absolute, info.Size(), info.ModTime().UnixNano())
		}
	}
	return cachedir.Path("models", opts.Precision+"-"+bundle.Short(bundle.DigestOf(key...)))
}

func (f fetcher) files(ctx context.Context, p part) (map[string]string, error) {
	files := map[string]string{}
	for _, name := range slices.Concat(p.files, p.optional) {
		switch local, err := f.file(ctx, p.checkpoint, name); {
		case err == nil:
			files[name] = local
		case !errors.Is(err, fs.ErrNotExist) || !slices.Contains(p.optional, name):
			return nil, fmt.Errorf("the %s: %w", p.role, err)
		}
	}
	return files, nil
}

func (f fetcher) build(ctx context.Context, r recipe, dst string, opts Options) (*bundle.Manifest, error) {
	m := &bundle.Manifest{Architecture: r.Architecture, Precision: opts.Precision, Prompts: r.Prompts, Calibration: r.Calibration}
	if r.Unified != nil {
		m.Unified = &bundle.Unified{Training: *r.Unified}
	}
	if r.Architecture == bundle.KBCENArchitecture {
		m.KBCEN = &bundle.KBCEN{Reasoning: r.KBCEN}
	}
	return m, publish(dst, func(dir string) error {
		converter := convert.New(dir, m)
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(conversions)
		// Each part is converted while the next one downloads.
		for _, p := range r.parts() {
			files, err := f.files(ctx, p)
			if err != nil {
				group.Go(func() error { return err })
				break
			}
			fmt.Fprintf(opts.Progress, "converting the %s, %s, to %s\n", p.role, p.name(), opts.Precision)
			group.Go(func() error { return p.convertFrom(ctx, files, converter) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		return m.Write(dir)
	})
}

func (p part) convertFrom(ctx context.Context, files map[string]string, converter *convert.Converter) error {
	// A tokenizer that we cannot run is refused now, not at the first question.
	for name, local := range files {
		if path.Base(name) != convert.TokenizerFile {
			continue
		}
		if _, err := loadTokenizer(local); err != nil {
			return fmt.Errorf("the %s: %w", p.role, err)
		}
	}
	from, err := convert.Open(p.name(), files)
	if err == nil {
		err = errors.Join(p.convert(converter, ctx, from), from.Close())
	}
	if err != nil {
		return fmt.Errorf("the %s: %w", p.role, err)
	}
	return nil
}

func loadTokenizer(path string) (*tokenizer.Tokenizer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t, err := tokenizer.Load(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func copyBundle(src, dst string) (*bundle.Manifest, error) {
	m, err := bundle.Read(src)
	if err != nil {
		return nil, err
	}
	if err := bundle.Verify(src); err != nil {
		return nil, err
	}
	return m, publish(dst, func(dir string) error { return os.CopyFS(dir, os.DirFS(src)) })
}

const unfinishedSuffix = ".unfinished-"

// publish fills a new folder beside dst, and renames it once it is on disk.
func publish(dst string, fill func(dir string) error) error {
	dst = filepath.Clean(dst)
	if err := os.MkdirAll(filepath.Dir(dst), 0o755); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(dst), filepath.Base(dst)+unfinishedSuffix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := fill(dir); err != nil {
		return err
	}
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		return errors.Join(f.Sync(), f.Close())
	})
	if err = errors.Join(err, os.Chmod(dir, 0o755)); err != nil {
		return err
	}
	if info, err := os.Lstat(dst); err == nil && info.IsDir() {
		_ = os.Remove(dst) // succeeds only if it is empty; otherwise Rename says so
	}
	return os.Rename(dir, dst)
}
