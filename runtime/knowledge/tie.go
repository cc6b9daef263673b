package knowledge

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/photo"
)

// Tie joins a picture to the text that is about what it shows.
type Tie struct {
	// Picture is a hash of the picture's file.
	Picture  string `json:"picture,omitempty"`
	Source   string `json:"source"`
	Document string `json:"document"`
	Title    string `json:"title,omitempty"`
	// Heading and Page say where in the document the picture stands, if it does.
	Heading string `json:"heading,omitempty"`
	Page    int    `json:"page,omitempty"`
	Caption string `json:"caption,omitempty"`
}

// headingSeparator joins the headings above a passage.
const headingSeparator = " > "

// LastHeading is the heading that the picture stands right under.
func (t Tie) LastHeading() string {
	headings := strings.Split(t.Heading, headingSeparator)
	return headings[len(headings)-1]
}

// SamePlace says that two ties are to the same section of a document.
func (t Tie) SamePlace(other Tie) bool {
	return t.Source == other.Source && t.Document == other.Document && t.Heading == other.Heading && t.Page == other.Page
}

// Covers says that a passage of the tie's document is under its heading and on its page.
func (t Tie) Covers(p *document.Passage) bool {
	return (t.Heading == "" || strings.HasPrefix(p.Heading+headingSeparator, t.Heading+headingSeparator)) && t.coversPage(p.Page)
}

// coversPage lets a section run on to the next page.
func (t Tie) coversPage(page int) bool {
	return t.Page == 0 || page == t.Page || t.Heading != "" && page == t.Page+1
}

func tieTo(p *document.Passage) Tie {
	return Tie{Source: p.Source, Document: p.Document, Title: p.Title}
}

func isPicture(file string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".png", ".webp", ".gif"}, strings.ToLower(path.Ext(file)))
}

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

// finder finds the picture files that documents name. Only listed files can be
// found, so a document reaches nothing outside the sources.
type finder struct {
	pictures []*listed
	// byPath has them by folded name, and byName by that of their last part, with and without its extension.
	byPath, byName map[string][]*listed
}

func newFinder(files []*listed) *finder {
	f := &finder{byPath: map[string][]*listed{}, byName: map[string][]*listed{}}
	for _, file := range files {
		if isPicture(file.Name) {
			name := fold(file.Name)
			f.pictures, f.byPath[name] = append(f.pictures, file), append(f.byPath[name], file)
			for _, last := range []string{path.Base(name), stem(name)} {
				f.byName[last] = append(f.byName[last], file)
			}
		}
	}
	return f
}

// find returns nil for an embedded picture.
func (f *finder) find(in *listed, s showing) (*listed, error) {
	if s.Ref == "" {
		return nil, nil
	}
	ref := strings.ReplaceAll(s.Ref, `\`, "/")
	spellings, shown, web := []string{ref}, s.Ref, false
	if u, err := url.Parse(ref); err == nil {
		if spellings, web = append(spellings, u.Path), u.Host != ""; web {
			shown = u.Host + u.Path // the rest may be a credential
		}
	}
	for _, ref := range spellings {
		for _, name := range []string{path.Join(path.Dir(in.Name), ref), path.Join(in.From, ref)} {
			if files := f.byPath[fold(name)]; len(files) > 0 && !web {
				return files[max(0, slices.IndexFunc(files, func(file *listed) bool { return file.Name == name }))], nil
			}
		}
	}
	// A spreadsheet seldom says in which folder its pictures lie now.
	if s.Document != s.Source {
		for _, ref := range spellings {
			if files := closest(f.byName[fold(path.Base(ref))], fold(ref)); len(files) == 1 {
				return files[0], nil
			} else if len(files) > 1 {
				return nil, fmt.Errorf("the picture %.200q may be %s or %s; give its path", shown, files[0].Name, files[1].Name)
			}
		}
	}
	if web {
		return nil, fmt.Errorf("the picture %.200q is on the web, and is not fetched", shown)
	}
	return nil, fmt.Errorf("the picture %.200q is missing: it is no JPEG, PNG, WebP or GIF file of the sources", shown)
}

// closest keeps the files whose folders end most like that of ref.
func closest(files []*listed, ref string) (best []*listed) {
	most := 0
	for _, f := range files {
		shared := 0
		for a, b := path.Dir(fold(f.Name)), path.Dir(ref); len(a) > 1 && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
			shared++
		}
		if shared > most {
			best, most = nil, shared
		}
		if shared == most {
			best = append(best, f)
		}
	}
	return best
}
