package knowledge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/source"
)

// listed is a file of the sources, and what this build does with it.
type listed struct {
	*entry
	from *Source
	// open is nil for an entry that is only carried over.
	open func(context.Context) (io.ReadCloser, error)
	// stale says that the file is to be read, in place of what it gave before.
	stale bool
	// failed says that reading it did not succeed.
	failed bool
	// changing says that it was overwritten after it was listed.
	changing bool
	// notes are reasons for skipping that this build found, and the next finds again.
	notes []string
}

// within is a file's name in the source of that name.
func within(source, file string) string {
	if file == source {
		return path.Base(file)
	}
	return strings.TrimPrefix(file[len(source):], "/")
}

func (s *Source) label() string {
	if s.Name == "" {
		return "the source"
	}
	return "source " + s.Name
}

// list fills b.files, and the next catalog with their entries.
func (b *build) list(ctx context.Context, sources []Source) error {
	for i := range sources {
		s := &sources[i]
		if slices.ContainsFunc(sources[:i], func(other Source) bool { return other.Name == s.Name }) {
			return fmt.Errorf("two sources are named %q", s.Name)
		}
		if err := b.listSource(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s.label(), err)
		}
	}
	slices.SortStableFunc(b.files, func(a, b *listed) int { return strings.Compare(a.Name, b.Name) })
	for i, f := range b.files {
		if i > 0 && f.Name == b.files[i-1].Name {
			return fmt.Errorf("two files are named %s; rename one", f.Name)
		}
		b.after.entries = append(b.after.entries, f.entry)
	}
	if b.opts.SameSources && len(b.published.Segments) > 0 && !slices.ContainsFunc(b.files, func(f *listed) bool { return b.before.find(f.Name) != nil }) {
		return fmt.Errorf("%w, which this would remove; name a new folder, or replace it with `unirvqa index`", ErrOtherSources)
	}
	return nil
}

func (b *build) listSource(ctx context.Context, s *Source) error {
	if err := s.Check(); err != nil {
		return err
	}
	revision, err := s.Files.Revision(ctx)
	if err != nil {
		return err
	}
	reading, err := json.Marshal([]any{document.Version, b.linker(), s.Tables, s.Metadata})
	if err != nil {
		return err
	}
	was, now := b.before.source(s.Name), catalogSource{s.Name, revision, digest(reading)}
	b.after.Sources = append(b.after.Sources, now)
	b.next.Sources = append(b.next.Sources, sourceEntry{s.Name, withRevision(s.Link, revision), s.Tables})
	if was == now && revision != "" {
		b.carry(ctx, s)
		return nil
	}
	files, err := s.Files.Files(ctx)
	if err != nil {
		return err
	}
	for _, f := range files {
		b.add(s, f, was.Reading == now.Reading)
	}
	return nil
}

// carry takes an unchanged source's files from the catalog. It lists them only
// if one is wanted after all, as a picture that another source now names.
func (b *build) carry(ctx context.Context, s *Source) {
	list := sync.OnceValues(func() ([]source.File, error) { return s.Files.Files(ctx) })
	for _, e := range b.before.entries {
		if e.From != s.Name || e.Beside {
			continue
		}
		f := &listed{entry: new(*e), from: s}
		b.files = append(b.files, f)
		if !isPicture(e.Name) || len(e.Skipped) > 0 {
			continue
		}
		f.open = func(ctx context.Context) (io.ReadCloser, error) {
			files, err := list()
			if err != nil {
				return nil, fmt.Errorf("%w: %w", source.ErrUnavailable, err)
			}
			i, found := slices.BinarySearchFunc(files, e.Name, func(f source.File, name string) int { return strings.Compare(path.Join(s.Name, f.Name), name) })
			if !found || files[i].Err != nil {
				return nil, errors.New("it is no longer listed")
			}
			return files[i].Open(ctx)
		}
	}
}

func (b *build) add(s *Source, file source.File, readAlike bool) {
	f := &listed{entry: &entry{Name: path.Join(s.Name, file.Name), From: s.Name, Version: file.Version, Size: file.Size}, from: s, open: file.Open}
	b.files = append(b.files, f)
	switch old := b.before.find(f.Name); {
	case file.Err != nil:
		f.open = nil
		inside := b.before.under(f.Name)
		for _, e := range inside {
			kept := &listed{entry: new(*e), from: s}
			kept.From, kept.Version = s.Name, ""
			b.files = append(b.files, kept)
		}
		b.giveUp(f, file.Err, len(inside) > 0)
	case old != nil && readAlike && old.From == s.Name && !old.Beside && old.Version == file.Version && file.Version != "":
		*f.entry = *old
	case isPicture(f.Name): // it is read if it turns out to be tied, and there is a linker
		if old != nil && b.opts.Linker == nil {
			f.Picture, f.Version = old.Picture, old.Version
		} else if old != nil && old.Version == f.Version && f.Version != "" {
			f.Picture = old.Picture
		}
	case document.Supported(f.Name):
		f.stale = true
	default:
		f.Skipped = []string{document.ErrUnsupported.Error()}
	}
}

// giveUp reports a file that cannot be read, and keeps what it gave before.
func (b *build) giveUp(f *listed, cause error, keptInside bool) {
	kept := entry{Name: f.Name}
	if old := b.before.find(f.Name); old != nil {
		kept = *old
	}
	reason := source.Cause(cause).Error()
	switch {
	case kept.Passages > 0 || keptInside:
		reason += " (its earlier passages are kept)"
	case kept.Picture != "":
		reason += " (the earlier picture is kept)"
	}
	kept.From, kept.Beside, kept.Version, kept.Skipped = f.From, f.Beside, "", []string{reason}
	*f.entry, f.stale, f.failed, f.changing = kept, false, true, errors.Is(cause, source.ErrChanged)
}

// count fills in the report's counts, and refuses a source that has lost all that it had.
func (b *build) count(sources []Source) error {
	byName, had := map[string]*SourceReport{}, map[string]int{}
	b.report.Sources = make([]SourceReport, len(sources))
	for i, s := range b.after.Sources {
		b.report.Sources[i] = SourceReport{Name: s.Name, Revision: s.Revision}
		byName[s.Name] = &b.report.Sources[i]
	}
	for _, f := range b.files {
		r := byName[f.From]
		r.Files, r.Documents, r.Passages = r.Files+1, r.Documents+f.Documents, r.Passages+f.Passages
		b.report.Documents, b.report.Passages = b.report.Documents+f.Documents, b.report.Passages+f.Passages
	}
	hadFiles := map[string]int{}
	for _, e := range b.before.entries {
		had[e.From], hadFiles[e.From] = had[e.From]+e.Passages, hadFiles[e.From]+1
	}
	for _, s := range sources {
		r := byName[s.Name]
		lost := r.Passages == 0 && had[s.Name] > 0 || r.Files == 0 && hadFiles[s.Name] > 0 || b.report.Passages == 0 && len(b.published.Segments) > 0
		if lost && !s.AllowEmpty {
			return fmt.Errorf("%w: %s has %d files and no text, and the index is left as it was", ErrEmptySource, s.label(), r.Files)
		}
	}
	return nil
}
