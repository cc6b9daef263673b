//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"unirvqa.io/unirvqa/hack/internal/workbench"
	"unirvqa.io/unirvqa/runtime/knowledge"
	api "unirvqa.io/unirvqa/runtime/server"
)

// revision is the text that an edit changes. Its length stays, as a PDF's table of offsets needs.
const revision = "Revision 000."

var anyRevision = regexp.MustCompile(`Revision \d{3}\.`)

// corpus is a large input, in the folder of sources.
type corpus struct {
	*bench
	what string
	// edited is the file that holds the revision.
	edited string
	edits  int
}

func (b *bench) sources() string  { return filepath.Join(b.Dir, "sources") }
func (b *bench) indexDir() string { return filepath.Join(b.Dir, "index") }

func (c *corpus) edit() error {
	c.edits++
	data, err := os.ReadFile(c.edited)
	if err != nil {
		return err
	}
	at := anyRevision.FindIndex(data)
	if at == nil {
		return errors.New(c.edited + " has no revision")
	}
	copy(data[at[0]:], c.revision())
	return os.WriteFile(c.edited, data, 0o666)
}

func (c *corpus) revision() string { return fmt.Sprintf("Revision %03d.", c.edits) }

// commands times a corpus's life. editing is the target for taking up an edit.
func (c *corpus) commands(ctx context.Context, editing time.Duration) error {
	var report knowledge.Report
	index := func(what string, r row, done func() bool) error {
		r.what = "index, " + c.what + ": " + what
		err := c.command(ctx, r, &report, c.Model, "index", c.sources(), "--index", c.indexDir())
		if err == nil && (!done() || len(report.Skipped) > 0) {
			err = fmt.Errorf("%s encoded %d of %d passages, and skipped %v", r.what, report.Encoded, report.Passages, report.Skipped)
		}
		return err
	}
	return cmp.Or(
		index("build", row{target: batch}, func() bool { return report.Encoded > 0 }),
		index("unchanged", row{target: prompt, warm: 3}, func() bool { return !report.Changed }),
		index("one edit", row{target: editing, warm: 1, before: c.edit}, func() bool { return report.Encoded > 0 && report.Encoded < 5 }),
		c.command(ctx, row{what: "index --dry-run, " + c.what, target: patient}, nil, c.Model, "index", c.sources(), "--dry-run"),
		c.command(ctx, row{what: "search, " + c.what, target: instant, warm: 5}, nil, c.Model, "search", question, "--index", c.indexDir()))
}

// pdf starts with no compiled PDF engine, as a new user does.
func (b *bench) pdf(ctx context.Context) error {
	articles, err := b.Records("knowledge/wikipedia.jsonl.gz")
	if err != nil {
		return err
	}
	short, long := typeset(articles, 1), typeset(articles, 1000)
	c := corpus{bench: b, what: "PDF of 1,000 pages", edited: filepath.Join(b.sources(), "manual.pdf")}
	if err := cmp.Or(os.RemoveAll(filepath.Join(b.cache, "pdfium")), workbench.WriteFile(c.edited, short)); err != nil {
		return err
	}
	anew := func() error { return os.RemoveAll(b.indexDir()) }
	first := row{what: "index, PDF of 1 page: build", target: prompt, warm: 3, before: anew}
	if err := b.command(ctx, first, nil, b.Model, "index", b.sources(), "--index", b.indexDir()); err != nil {
		return err
	}
	if err := cmp.Or(anew(), workbench.WriteFile(c.edited, long)); err != nil {
		return err
	}
	return c.commands(ctx, patient)
}

func (b *bench) records(ctx context.Context) error {
	glosses, err := b.Records("knowledge/wordnet.jsonl.gz")
	if err != nil {
		return err
	}
	c := corpus{bench: b, what: "117,659 records in 1 file", edited: filepath.Join(b.sources(), "glosses.jsonl")}
	glosses[len(glosses)/2].Text += " " + revision
	if err := workbench.WriteRecords(c.edited, glosses); err != nil {
		return err
	}
	return c.commands(ctx, prompt)
}

func (b *bench) files(ctx context.Context) error {
	glosses, err := b.Records("knowledge/wordnet.jsonl.gz")
	if err != nil {
		return err
	}
	c := corpus{bench: b, what: "50,000 files"}
	for i, gloss := range glosses[:50_000] {
		path := filepath.Join(b.sources(), fmt.Sprint(i/500), fmt.Sprint(i, ".md"))
		if i == 25_000 {
			c.edited, gloss.Text = path, gloss.Text+" "+revision
		}
		if err := workbench.WriteFile(path, fmt.Appendf(nil, "# %s\n\n%s\n", gloss.Title, gloss.Text)); err != nil {
			return err
		}
	}
	if err := c.commands(ctx, prompt); err != nil {
		return err
	}
	ready := row{what: "serve, 50,000 files: until ready", target: prompt, warm: 1}
	return b.serving(ctx, ready, []string{"--model", b.Model, "--knowledge", b.sources(), "--index", b.indexDir()}, func(s *server) error {
		return cmp.Or(
			s.route(ctx, row{what: ", 50,000 files", target: instant, warm: 9}, api.SearchPath, fixed(asJSON(fields{"query": question}))),
			s.route(ctx, row{what: ", 50,000 files: k = 1,000", target: instant, warm: 9}, api.SearchPath, fixed(asJSON(fields{"query": question, "k": 1000}))),
			b.measure(row{what: "serve, 50,000 files: from an edit to its being found", target: patient, warm: 3, before: c.edit}, nil, func() (sample, error) {
				return timed(func() error { return c.await(ctx, s) })
			}))
	})
}

// await asks the server for the edited file's passage until that has the last edit.
func (c *corpus) await(ctx context.Context, s *server) error {
	ctx, cancel := context.WithTimeout(ctx, batch)
	defer cancel()
	name, err := filepath.Rel(c.sources(), c.edited)
	search := asJSON(fields{"query": "revision", "filter": fields{"source": name}})
	for ; err == nil; time.Sleep(20 * time.Millisecond) {
		var reply []byte
		if reply, err = s.Send(ctx, api.SearchPath, search.kind, search.data); bytes.Contains(reply, []byte(c.revision())) {
			break
		}
	}
	return err
}

// pictures indexes large photos, and asks about them.
func (b *bench) pictures(ctx context.Context) error {
	path, _, err := b.largePhotos()
	if err != nil {
		return err
	}
	jpeg, err := os.ReadFile(path)
	var questions []byte
	for i := 0; err == nil && i < 20; i++ {
		name := filepath.Join(b.sources(), fmt.Sprint("part", i))
		err = cmp.Or(workbench.WriteFile(name+".jpg", fmt.Append(jpeg, i)), workbench.WriteFile(name+".txt", fmt.Appendf(nil, "This is part %d.", i)))
		questions = fmt.Appendf(questions, `{"id": "%d", "image": "sources/part%[1]d.jpg", "question": %q, "answers": ["fish"]}`+"\n", i, question)
	}
	file := filepath.Join(b.Dir, "questions.jsonl")
	if err = cmp.Or(err, workbench.WriteFile(file, questions)); err != nil {
		return err
	}
	var report knowledge.Report
	building := row{what: "index, 20 JPEGs of 24 MP: build", target: patient, warm: 1, before: func() error { return os.RemoveAll(b.indexDir()) }}
	if err = b.command(ctx, building, &report, b.Model, "index", b.sources(), "--index", b.indexDir()); err == nil && report.Pictures != 20 {
		err = fmt.Errorf("the index has %d pictures", report.Pictures)
	}
	return cmp.Or(err, b.command(ctx, row{what: "eval, 20 questions on as many JPEGs of 24 MP", target: patient}, nil, b.Model, "eval", file, "--index", b.indexDir()))
}
