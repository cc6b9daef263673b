package knowledge

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/source"
)

// Tie joins a picture to the text that is about what it shows.
type Tie struct {
	// Picture is a hash of the picture's file.
	Picture  string `json:"picture,omitempty"`
	Source   string `json:"source"`
	Document string `json:"document"`
	Title    string `json:"title,omitempty"`
	Spot
	Caption string `json:"caption,omitempty"`
}

// Spot is where in its document a picture stands. It is zero for one that goes with all of it.
type Spot struct {
	Heading string `json:"heading,omitempty"`
	Page    int    `json:"page,omitempty"`
	// Passage is the id of the passage beside it.
	Passage string `json:"passage,omitempty"`
}

// Section is the spot's heading and page.
func (s Spot) Section() Spot { return Spot{Heading: s.Heading, Page: s.Page} }

// LastHeading is the heading that the spot is right under.
func (s Spot) LastHeading() string {
	headings := strings.Split(s.Heading, document.HeadingSeparator)
	return headings[len(headings)-1]
}

// Covers says that a passage of the spot's document is under its heading and on
// its page, and is its passage if it names one.
func (s Spot) Covers(p *document.Passage) bool {
	return (s.Heading == "" || strings.HasPrefix(p.Heading+document.HeadingSeparator, s.Heading+document.HeadingSeparator)) &&
		s.coversPage(p.Page) && (s.Passage == "" || s.Passage == p.ID)
}

// coversPage lets a section run on to the next page.
func (s Spot) coversPage(page int) bool {
	return s.Page == 0 || page == s.Page || s.Heading != "" && page == s.Page+1
}

// SamePlace says that two ties are to the same spot of a document.
func (t Tie) SamePlace(other Tie) bool {
	return t.Source == other.Source && t.Document == other.Document && t.Spot == other.Spot
}

func tieTo(p *document.Passage) Tie {
	return Tie{Source: p.Source, Document: p.Document, Title: p.Title}
}

func isPicture(file string) bool { return photo.HasExtension(file) }

// shownIn is a tie, and the picture's file unless the picture is embedded.
type shownIn struct {
	Tie
	file *listed
}

// tie works out b.ties, and embeds the picture files that they need.
func (b *build) tie(ctx context.Context) error {
	found := newFinder(b.files)
	var all []shownIn
	referred := map[*listed]bool{}
	for _, f := range b.files {
		var missing []string
		for _, s := range f.Shows {
			file, err := found.find(f, s)
			if err != nil && b.addBeside(ctx, found, f, s.Ref) {
				file, err = found.find(f, s)
			}
			if err != nil {
				missing = append(missing, err.Error())
				continue
			}
			all, referred[file] = append(all, shownIn{s.Tie, file}), true
		}
		slices.Sort(missing)
		missing = slices.Compact(missing)
		f.notes = named(missing, len(missing), "pictures are missing")
	}
	if err := b.findNamesakes(found.pictures, referred); err != nil {
		return err
	}
	for _, f := range found.pictures {
		for _, tie := range f.Namesakes {
			all, referred[f] = append(all, shownIn{tie, f}), true
		}
		switch {
		case len(f.Skipped) > 0 || len(f.notes) > 0:
		case !referred[f]:
			f.notes = []string{"no document shows this picture, or is named like it"}
		case b.opts.Linker == nil && !b.album.has(f.Picture):
			f.notes = []string{"the model has no linker, so it cannot index pictures"}
		}
	}
	wanted := func(f *listed) bool {
		return referred[f] && f.open != nil && len(f.Skipped) == 0 && b.opts.Linker != nil && !b.album.has(f.Picture)
	}
	if err := b.eachFile(ctx, StagePictures, wanted, b.readPicture); err != nil {
		return err
	}
	seen := map[Tie]bool{}
	for _, s := range all {
		if s.file != nil {
			s.Picture = s.file.Picture
		}
		if b.album.has(s.Picture) && !seen[s.Tie] {
			b.ties, seen[s.Tie] = append(b.ties, s.Tie), true
		}
	}
	b.report.Pictures = len(picturesOf(b.ties))
	return nil
}

// addBeside adds a picture that a lone file names by a path from its own folder.
func (b *build) addBeside(ctx context.Context, found *finder, in *listed, ref string) bool {
	ref = path.Clean(strings.ReplaceAll(ref, `\`, "/"))
	name := path.Join(path.Dir(in.Name), ref)
	if in.Name != in.From || !isPicture(ref) || len(found.byPath[fold(name)]) > 0 {
		return false
	}
	file, ok := source.Beside(ctx, in.from.Files, ref)
	if !ok {
		return false
	}
	f := &listed{entry: &entry{Name: name, From: in.From, Version: file.Version, Size: file.Size, Beside: true}, from: in.from, open: file.Open}
	if old := b.before.find(name); old != nil && old.Version == file.Version {
		f.Picture = old.Picture
	}
	b.files, b.after.entries = append(b.files, f), append(b.after.entries, f.entry)
	found.add(f)
	return true
}

func (b *build) readPicture(ctx context.Context, number int) error {
	f := b.files[number]
	content, err := f.open(ctx)
	if err != nil {
		return blame(ctx, err)
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(content, photo.MaxBytes+1))
	if err != nil {
		return blame(ctx, err)
	}
	f.Picture, err = b.album.add(ctx, data)
	return err
}
