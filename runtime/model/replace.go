package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/convert"
)

// ErrWrongPart is wrapped by the error of a replacement that can never work.
var ErrWrongPart = errors.New("cannot be replaced")

// role is a part of a composed model, and the family of checkpoints that can be it.
type role struct {
	family, modelType string
	in                func(*recipe) **checkpoint
}

var roles = map[string]role{
	"retriever": {"ColBERT", "bert", func(r *recipe) **checkpoint { return &r.Retriever }},
	"linker":    {"SigLIP", "siglip", func(r *recipe) **checkpoint { return &r.Linker }},
	"guesser":   {"BLIP", "blip", func(r *recipe) **checkpoint { return &r.Guesser }},
	"reader":    {"T5", "t5", func(r *recipe) **checkpoint { return &r.Reader }},
}

// inherit takes the parts that the recipe lacks from its preset.
func (r *recipe) inherit() error {
	from, err := preset(r.Preset)
	if err != nil {
		return err
	}
	if r.Architecture != bundle.Composed || from.Architecture != bundle.Composed {
		return fmt.Errorf(`"preset" is for %s models`, bundle.Composed)
	}
	for _, role := range roles {
		if own := role.in(r); *own == nil {
			*own = *role.in(&from)
		}
	}
	return nil
}

// parseWithParts reads MODEL,ROLE=CHECKPOINT,... With no model, it is Base.
func parseWithParts(name string) (Source, error) {
	fields := strings.Split(name, ",")
	if strings.Contains(fields[0], "=") {
		fields = slices.Insert(fields, 0, Base)
	}
	src, err := parsePlace(fields[0])
	if err != nil {
		return src, err
	}
	if isBundle(src.Dir) {
		return src, fmt.Errorf("the parts of the bundle %s %w; name its source instead", src.Dir, ErrWrongPart)
	}
	src.Parts = map[string]Source{}
	for _, field := range fields[1:] {
		role, place, _ := strings.Cut(strings.TrimSpace(field), "=")
		if _, twice := src.Parts[role]; twice {
			return src, fmt.Errorf("the model %q names two of %s", name, role)
		}
		if src.Parts[role], err = parsePlace(place); err != nil || src.Parts[role].Preset != "" {
			return src, fmt.Errorf("%q is not ROLE=FOLDER or ROLE=OWNER/NAME, with a folder that exists", field)
		}
	}
	return src, nil
}

// replace puts other checkpoints in a recipe. It checks their families before any weights are fetched.
func (f fetcher) replace(ctx context.Context, r *recipe, parts map[string]Source) error {
	if r.Architecture != bundle.Composed {
		return fmt.Errorf("the parts of a %s model were trained together, and %w", r.Architecture, ErrWrongPart)
	}
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		role, known := roles[name]
		if !known {
			return fmt.Errorf("%q %w: the parts are %s", name, ErrWrongPart, strings.Join(slices.Sorted(maps.Keys(roles)), ", "))
		}
		c := &checkpoint{Repo: parts[name].Repo, Revision: parts[name].Revision}
		if c.Repo == "" {
			dir, err := filepath.Abs(parts[name].Dir)
			if err != nil {
				return err
			}
			c.dir, c.Path = filepath.Split(dir)
		}
		modelType, err := f.modelType(ctx, c)
		if err != nil {
			return fmt.Errorf("the %s: %w", name, err)
		}
		if modelType != role.modelType {
			return fmt.Errorf("the %s %w by %s, which has model_type %q; name a %s checkpoint (%q), as %s is",
				name, ErrWrongPart, c.name(), modelType, role.family, role.modelType, (*role.in(new(base()))).Repo)
		}
		*role.in(r) = c
	}
	return nil
}

// modelType pins a checkpoint, and reads its configuration.
func (f fetcher) modelType(ctx context.Context, c *checkpoint) (string, error) {
	if err := f.pin(ctx, c, convert.ConfigFile); err != nil {
		return "", err
	}
	local, err := f.file(ctx, c, convert.ConfigFile)
	if err != nil {
		return "", err
	}
	var config struct {
		ModelType string `json:"model_type"`
	}
	data, err := os.ReadFile(local)
	if err == nil {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return "", fmt.Errorf("%s of %s: %w", convert.ConfigFile, c.name(), err)
	}
	return config.ModelType, nil
}
