package knowledge

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// titleTable is stored as a line of JSON, and then the vectors as float32.
type titleTable struct {
	Titles  []string `json:"titles"`
	Linker  string   `json:"linker,omitempty"`
	Width   int      `json:"width,omitempty"`
	vectors [][]float32
}

func readTitles(r *reader, f file) (t titleTable, err error) {
	if f == (file{}) {
		return t, nil
	}
	data, err := r.read(f)
	if err != nil {
		return t, err
	}
	header, rest, _ := bytes.Cut(data, []byte{'\n'})
	if err := json.Unmarshal(header, &t); err != nil {
		return t, damaged(f.Name, err)
	}
	values := make([]float32, len(rest)/4)
	if _, err := binary.Decode(rest, binary.LittleEndian, values); err != nil || t.Width > len(values) || len(values) != t.Width*len(t.Titles) {
		return t, damaged(f.Name, errors.New("its vectors do not match its titles"))
	}
	if t.Width > 0 {
		t.vectors = slices.Collect(slices.Chunk(values, t.Width))
	}
	return t, nil
}

func (t titleTable) bytes() ([]byte, error) {
	header, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	return binary.Append(append(header, '\n'), binary.LittleEndian, slices.Concat(t.vectors...))
}

// with returns the table of the given titles, embedding only those that t lacks.
// With no linker, it keeps vectors only if all titles have one.
func (t titleTable) with(ctx context.Context, titles []string, linker Linker) (titleTable, error) {
	next := titleTable{Titles: titles, Linker: t.Linker}
	if linker != nil {
		next.Linker = linker.Digest()
	}
	known := map[string][]float32{}
	if next.Linker == t.Linker {
		for i, v := range t.vectors {
			known[t.Titles[i]] = v
		}
	}
	missing := slices.DeleteFunc(slices.Clone(titles), func(title string) bool { return known[title] != nil })
	if len(titles) == 0 || len(missing) > 0 && linker == nil {
		return titleTable{Titles: titles}, nil
	}
	for batch := range slices.Chunk(missing, batchTexts) {
		vectors, err := linker.EmbedTitles(ctx, batch)
		if err != nil {
			return t, err
		}
		if len(vectors) != len(batch) {
			return t, fmt.Errorf("the linker gave %d vectors for %d titles", len(vectors), len(batch))
		}
		for i, title := range batch {
			known[title] = vectors[i]
		}
	}
	next.Width = max(1, len(known[titles[0]]))
	for _, title := range titles {
		v := known[title]
		if err := (plaid.Matrix{Rows: 1, Width: len(v), Data: v}).Check(next.Width); err != nil {
			return t, fmt.Errorf("%q: %w", title, err)
		}
		next.vectors = append(next.vectors, v)
	}
	return next, nil
}

// titles lists the distinct titles in order, unless there are more than MaxTitles.
func (c *catalog) titles() (titles []string, tooMany bool) {
	seen := map[string]bool{}
	for _, e := range c.entries {
		for _, title := range e.Titles {
			seen[title] = true
		}
		if e.ManyTitles || len(seen) > MaxTitles {
			return nil, true
		}
	}
	return slices.Sorted(maps.Keys(seen)), false
}

// linkTitles brings the title table up to date, and says whether linking is on.
func (b *build) linkTitles(ctx context.Context) (linking string, err error) {
	titles, tooMany := b.after.titles()
	switch b.report.Titles = len(titles); {
	case tooMany:
		return fmt.Sprintf("off: more than %d distinct titles", MaxTitles), nil
	case len(titles) == 0:
		return "off: no document has a title", nil
	}
	table, err := readTitles(b.shelf.reader, b.published.Titles)
	if err != nil {
		return "", err
	}
	if table, err = table.with(ctx, titles, b.opts.Linker); err != nil {
		return "", fmt.Errorf("embedding titles: %w", err)
	}
	data, err := table.bytes()
	if err != nil {
		return "", err
	}
	if name := contentName("titles", data); name == b.published.Titles.Name {
		b.next.Titles = b.published.Titles
	} else if b.next.Titles, err = b.folder.write(name, data); err != nil {
		return "", err
	}
	if table.vectors == nil {
		return "off: the model has no linker", nil
	}
	return "on", nil
}
