// Package page writes an evaluation as one HTML file, which runs no script and loads nothing.
package page

import (
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/answer/cite"
	"unirvqa.io/unirvqa/runtime/eval"
	"unirvqa.io/unirvqa/runtime/photo"
)

//go:embed page.html
var source string

// thumbnailSide is in pixels. The page shows a photo a little smaller.
const thumbnailSide = 320

// section is a photo and the questions about it.
type section struct {
	path      string
	Name      string
	Thumbnail template.URL
	// Trouble says why there is no thumbnail.
	Trouble string
	Rows    []row
}

type row struct {
	eval.Row
	// Earlier is the question in the run that this one is compared with.
	Earlier *eval.Row
}

// Verdict is also the class that the page filters by.
func (r row) Verdict() string {
	switch {
	case r.Correct:
		return "right"
	case r.Result.Declined != "":
		return "declined"
	}
	return "wrong"
}

// Flip is "fixed", "broken" or nothing.
func (r row) Flip() string {
	switch {
	case r.Earlier == nil || r.Earlier.Correct == r.Correct:
		return ""
	case r.Correct:
		return "fixed"
	}
	return "broken"
}

type page struct {
	*eval.Record
	Title    string
	Diff     *eval.Diff
	Plot     template.HTML
	Sections []*section
	// Counts has the number of rows of each verdict and flip.
	Counts map[string]int
}

// Write writes the page of a run that has its rows. diff, if not nil, compares an earlier run with it.
func Write(ctx context.Context, w io.Writer, title string, run *eval.Record, diff *eval.Diff) error {
	t, err := template.New("").Funcs(template.FuncMap{
		"place": cite.Place, "basis": cite.Basis, "pieces": cite.Pieces,
		"score":   func(x float64) string { return fmt.Sprintf("%.3f", x) },
		"percent": func(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) },
	}).Parse(source)
	if err != nil {
		return err
	}
	p := page{Record: run, Title: title, Diff: diff, Counts: map[string]int{}}
	if run.Comparison != nil {
		p.Plot = template.HTML(run.Comparison.Plot()) // it holds only numbers and our own words
	}
	byPhoto := map[string]*section{}
	for _, r := range run.Rows {
		s := byPhoto[r.Image]
		if s == nil {
			s = &section{path: r.Image, Name: filepath.Base(r.Image)}
			byPhoto[r.Image], p.Sections = s, append(p.Sections, s)
		}
		shown := row{Row: r}
		if diff != nil {
			if was, ok := diff.Earlier(r); ok {
				shown.Earlier = &was
			}
		}
		s.Rows = append(s.Rows, shown)
		p.Counts[shown.Verdict()]++
		p.Counts[shown.Flip()]++
	}
	if err := drawPhotos(ctx, p.Sections); err != nil {
		return err
	}
	return t.Execute(w, p)
}

func drawPhotos(ctx context.Context, sections []*section) error {
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), 4)) // each may hold a large photo
	for _, s := range sections {
		workers.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if small, err := thumbnail(s.path); err != nil {
				s.Trouble = err.Error()
			} else {
				s.Thumbnail = template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(small))
			}
			return nil
		})
	}
	return workers.Wait()
}

func thumbnail(path string) ([]byte, error) {
	data, err := photo.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, err := photo.Decode(data)
	if err != nil {
		return nil, err
	}
	return p.Thumbnail(thumbnailSide)
}
