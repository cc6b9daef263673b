package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/convert"
	"unirvqa.io/unirvqa/runtime/hub"
)

// Source says where a model comes from. Set Preset, Repo or Dir. A repository
// or folder holds a RecipeFile, or else is a bare ColBERT checkpoint; a folder
// may also be a bundle.
type Source struct {
	Preset         string
	Repo, Revision string
	Dir            string
	// Parts replace checkpoints of a composed model, by role: retriever, linker,
	// guesser or reader. Each sets Repo or Dir. A bundle's parts cannot be replaced.
	Parts map[string]Source
}

var repoName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?$`)

// ParseSource reads a model's name as a user gives it: a preset, a folder, or
// a hub repository as OWNER/NAME or OWNER/NAME@REVISION. Parts to replace may
// follow, as in base,reader=google/flan-t5-small.
func ParseSource(name string) (Source, error) {
	src, err := parsePlace(name)
	if err != nil && strings.Contains(name, "=") {
		return parseWithParts(name)
	}
	return src, err
}

func parsePlace(name string) (Source, error) {
	if _, ok := presets[name]; ok {
		return Source{Preset: name}, nil
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return Source{Dir: name}, nil
	}
	// A path that starts in a folder that exists is a mistyped folder, and is not sent to the hub.
	owner, _, _ := strings.Cut(name, "/")
	if _, err := os.Stat(owner); err != nil && repoName.MatchString(name) {
		repo, revision, _ := strings.Cut(name, "@")
		return Source{Repo: repo, Revision: revision}, nil
	}
	return Source{}, fmt.Errorf("the model %q is not a folder, the preset %s or a hub repository (OWNER/NAME)", name, Base)
}

// fetcher reads the files of a source.
type fetcher struct {
	hub *hub.Client
	dir string
}

// recipe gives the source's recipe, with each repository in it pinned to a commit.
func (f fetcher) recipe(ctx context.Context, src Source) (recipe, error) {
	r, err := f.ownRecipe(ctx, src)
	if err == nil && len(src.Parts) > 0 {
		err = f.replace(ctx, &r, src.Parts)
	}
	return r, err
}

func (f fetcher) ownRecipe(ctx context.Context, src Source) (recipe, error) {
	if src.Preset != "" {
		return preset(src.Preset)
	}
	if src.Repo == "" && src.Dir == "" {
		return recipe{}, errors.New("no model was named")
	}
	root, r := checkpoint{Repo: src.Repo, Revision: src.Revision}, newRecipe()
	switch data, err := f.readRecipe(ctx, &root); {
	case errors.Is(err, fs.ErrNotExist):
		r.Retriever = &checkpoint{}
	case err != nil:
		return r, err
	default:
		if r, err = parseRecipe(data); err != nil {
			return r, err
		}
	}
	for _, p := range r.parts() {
		if !filepath.IsLocal(cmp.Or(p.Path, ".")) {
			return r, fmt.Errorf("%s: the path %q leaves its folder", RecipeFile, p.Path)
		}
		if p.Repo == "" {
			p.Repo, p.Revision = root.Repo, root.Revision
		}
		if err := f.pin(ctx, p.checkpoint, convert.ConfigFile); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (f fetcher) readRecipe(ctx context.Context, root *checkpoint) ([]byte, error) {
	if err := f.pin(ctx, root, RecipeFile); err != nil {
		return nil, err
	}
	local, err := f.file(ctx, root, RecipeFile)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(local)
}

func (f fetcher) pin(ctx context.Context, c *checkpoint, file string) error {
	if c.Repo == "" {
		return nil
	}
	commit, err := f.hub.Commit(ctx, c.Repo, cmp.Or(c.Revision, "main"), path.Join(c.Path, file))
	if err == nil {
		c.Revision = commit
	}
	return err
}

// file gives the local path of one of a checkpoint's files, downloading it if need be.
func (f fetcher) file(ctx context.Context, c *checkpoint, name string) (string, error) {
	if c.Repo != "" {
		return f.hub.Fetch(ctx, hub.File{Repo: c.Repo, Revision: c.Revision, Path: path.Join(c.Path, name), SHA256: c.SHA256[name]})
	}
	local := filepath.Join(cmp.Or(c.dir, f.dir), c.Path, name)
	if _, err := os.Stat(local); err != nil && c.dir != "" {
		return "", fmt.Errorf("%s is not a whole checkpoint: %w", filepath.Dir(local), err)
	} else if err != nil {
		return "", fmt.Errorf("%s is not a bundle, a folder with %s or a whole checkpoint: %w", f.dir, RecipeFile, err)
	}
	return local, nil
}

// name is what a manifest calls the checkpoint. It has no absolute path, so a
// bundle's digest does not depend on where its sources were.
func (c *checkpoint) name() string {
	if c.Repo == "" {
		return cmp.Or(c.Path, "local folder")
	}
	return path.Join(c.Repo, c.Path) + "@" + c.Revision
}

// part is a checkpoint with its role.
type part struct {
	*checkpoint
	role string
	// files must be there. Whether an optional one is needed shows as it is converted.
	files, optional []string
	convert         func(*convert.Converter, context.Context, *convert.Checkpoint) error
}

// parts lists the parts that the recipe has.
func (r recipe) parts() []part {
	a, known := architectures[r.Architecture]
	if !known {
		return nil
	}
	return slices.DeleteFunc(a.parts(r), func(p part) bool { return p.checkpoint == nil })
}
