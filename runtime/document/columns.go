package document

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// pathSeparator parts the names on the way to a nested field of JSON.
const pathSeparator = "\x1f"

// Headers that are understood with no mapping, as their loose keys, best first.
var (
	idHeaders = []string{
		"id", "sku", "partnumber", "partno", "part#", "partid", "itemnumber", "itemno", "itemid", "itemcode", "productid", "productcode",
		"articlenumber", "articleno", "artikelnummer", "inventorynumber", "inventoryno", "invno", "gtin", "ean", "upc", "isbn", "barcode",
	}
	titleHeaders = []string{
		"title", "name", "productname", "partname", "itemname", "product", "part", "item", "titel", "bezeichnung", "titre", "nom", "nombre",
	}
	textHeaders  = []string{"text", "content", "contents", "body"}
	pictureWords = []string{"image", "img", "photo", "foto", "picture", "bild", "thumbnail"}
)

// headerKey is a header without its case and spacing.
func headerKey(header string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '\u200B' || isBlank(r) {
			return -1
		}
		return r
	}, strings.ToLower(norm.NFC.String(header)))
}

// looseKey is also without the punctuation of "Inv. No:".
func looseKey(header string) string {
	return strings.TrimSuffix(strings.ReplaceAll(headerKey(header), ".", ""), ":")
}

func speaksOfPictures(header string) bool {
	header = strings.ToLower(header)
	return slices.ContainsFunc(pictureWords, func(word string) bool { return strings.Contains(header, word) })
}

func dotted(name string) string { return strings.ReplaceAll(name, pathSeparator, ".") }

// named returns every column that the table names.
func (t Table) named() []string {
	names := slices.Concat([]string{t.ID, t.Title}, t.Text, t.Pictures, t.Metadata)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (t Table) check() error {
	if len(t.named()) > 0 && t.ID == "" && t.Title == "" && len(t.Text) == 0 {
		return errors.New("the mapping names no column for the id, the title or the text")
	}
	return nil
}

// mapping returns the mapping of a file that has no sheets. One that names a
// sheet still holds, since it may be what keeps a column out.
func (f *file) mapping() (Table, error) {
	if len(f.tables) == 0 {
		return Table{}, nil
	}
	t := f.tables[max(0, slices.IndexFunc(f.tables, func(t Table) bool { return t.Sheet == "" }))]
	return t, t.check()
}

// column is where a value is found, and what it is called.
type column struct {
	index int
	name  string
}

// columns give each value of a record its role. Of several ids or titles, the
// first that has a value counts.
type columns struct {
	id, title, text, pictures, metadata []column

	guessed bool            // so any text may turn out to be pictures
	photos  map[int]bool    // guessed columns whose header speaks of pictures
	bare    map[string]bool // names that need not stand before their text
	prose   bool            // there is a text, and nothing else but an id and a title
	uncut   bool
	absent  []string // of the mapping's names
}

func resolve(header []string, t Table) *columns {
	c := &columns{bare: map[string]bool{"": true}}
	if len(t.named()) == 0 {
		c.guess(header)
	} else {
		find := func(names ...string) (found []column) {
			for _, name := range names {
				matches := findColumn(header, name)
				if found = append(found, matches...); matches == nil && name != "" && !slices.Contains(c.absent, name) {
					c.absent = append(c.absent, name)
				}
			}
			return found
		}
		c.id, c.title, c.text, c.pictures, c.metadata = find(t.ID), find(t.Title), find(t.Text...), find(t.Pictures...), find(t.Metadata...)
	}
	c.uncut, c.prose = t.Uncut, c.prose || t.Uncut
	for _, col := range c.text {
		c.bare[col.name] = col.name == "" || slices.Contains(textHeaders, headerKey(col.name))
	}
	return c
}

// findColumn returns the columns of a name, and the fields nested in them. They
// are called as the mapping spells it, so that a header's spelling changes no
// passage. An exact match shuts out those that differ in case or spacing.
func findColumn(header []string, name string) (found []column) {
	if name == "" {
		return nil
	}
	key, exact := headerKey(name), slices.Contains(header, name)
	for i, h := range header {
		for end := 0; end < len(h); end++ {
			if next := strings.Index(h[end:], pathSeparator); next >= 0 {
				end += next
			} else {
				end = len(h)
			}
			if exact && h[:end] == name || !exact && headerKey(dotted(h[:end])) == key {
				found = append(found, column{i, label(name + dotted(h[end:]))})
				break
			}
		}
	}
	return found
}

func (c *columns) guess(header []string) {
	c.guessed, c.photos = true, map[int]bool{}
	keys := make([]string, len(header))
	others := 0
	for i, h := range header {
		if outer, inner, nested := strings.Cut(h, pathSeparator); nested && strings.EqualFold(outer, "metadata") {
			c.metadata = append(c.metadata, column{i, dotted(inner)})
			continue
		}
		key := looseKey(h)
		c.text = append(c.text, column{i, strings.TrimSuffix(label(dotted(h)), ":")})
		c.photos[i] = speaksOfPictures(h)
		if !strings.Contains(h, pathSeparator) {
			keys[i] = key
		}
		if !slices.Contains([]string{"id", "title", "text", ""}, key) && !c.photos[i] {
			others++
		}
	}
	c.prose = others == 0 && slices.Contains(keys, "text")
	best := func(known []string) (found []column) {
		for _, key := range known {
			if i := slices.Index(keys, key); i >= 0 {
				found = append(found, column{i, strings.TrimSuffix(label(header[i]), ":")})
			}
		}
		return found
	}
	c.id, c.title = best(idHeaders), best(titleHeaders)
}

// errAbsent names what a mapping wants and a file lacks, and what it has instead.
func errAbsent(kind string, absent, present []string) error {
	quote := func(names []string) string {
		var quoted []string
		for _, name := range names {
			if name != "" && len(quoted) < 100 {
				quoted = append(quoted, fmt.Sprintf("%q", label(name)))
			}
		}
		return strings.Join(quoted, ", ")
	}
	if filled(present) == 0 {
		return fmt.Errorf("no %s %s; no header was found", kind, quote(absent))
	}
	return fmt.Errorf("no %s %s; the %ss are %s", kind, quote(absent), kind, quote(present))
}
