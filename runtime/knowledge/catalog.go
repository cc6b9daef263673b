package knowledge

import (
	"encoding/binary"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"unirvqa.io/unirvqa/runtime/document"
)

// catalog says what each file gave to a generation, so that the next Sync opens
// only those that have changed. It is no part of the generation, and one that is
// lost costs only a reading of every file.
type catalog struct {
	Generation string          `json:"generation"`
	Sources    []catalogSource `json:"sources"`
	// Pages hold the entries, by the hash of their names.
	Pages []file `json:"pages"`

	entries []*entry // sorted by name once they are read
}

type catalogSource struct {
	Name     string `json:"name"`
	Revision string `json:"revision"`
	// Reading is a digest of all that decides, besides its content, what a file gives.
	Reading string `json:"reading"`
}

// entry is a file of the sources.
type entry struct {
	Name string `json:"name"`
	// From is the name of its source.
	From string `json:"from,omitempty"`
	// Version is empty for a file that could not be read.
	Version string `json:"version,omitempty"`
	Size    int64  `json:"size,omitempty"`

	Documents  int      `json:"documents,omitempty"`
	Passages   int      `json:"passages,omitempty"`
	Titles     []string `json:"titles,omitempty"`
	ManyTitles bool     `json:"manyTitles,omitempty"`
	Skipped    []string `json:"skipped,omitempty"`
	// Shows lists the pictures that a document names or holds.
	Shows []showing `json:"shows,omitempty"`

	// Picture is the key of a picture file, once it has been read.
	Picture string `json:"picture,omitempty"`
	// Beside says that the source does not list the picture, which lies beside it.
	Beside bool `json:"beside,omitempty"`
	// Namesakes are the documents found under the first of Names that has any.
	Names     []string `json:"names,omitempty"`
	Namesakes []Tie    `json:"namesakes,omitempty"`
}

// showing is a tie whose picture is either embedded, or still to be found from Ref.
type showing struct {
	Tie
	Ref string `json:"ref,omitempty"`
}

func (e *entry) addTitle(title string, seen map[string]bool) {
	if title == "" || e.ManyTitles || seen[title] {
		return
	}
	seen[title], e.Titles = true, append(e.Titles, title)
	if len(e.Titles) > MaxTitles {
		e.Titles, e.ManyTitles = nil, true
	}
}

func (c *catalog) files() []file { return c.Pages }

func (c *catalog) source(name string) (s catalogSource) {
	if i := slices.IndexFunc(c.Sources, func(s catalogSource) bool { return s.Name == name }); i >= 0 {
		s = c.Sources[i]
	}
	return s
}

// from returns the entries from that name on.
func (c *catalog) from(name string) []*entry {
	i, _ := slices.BinarySearchFunc(c.entries, name, func(e *entry, name string) int { return strings.Compare(e.Name, name) })
	return c.entries[i:]
}

func (c *catalog) find(name string) *entry {
	if rest := c.from(name); len(rest) > 0 && rest[0].Name == name {
		return rest[0]
	}
	return nil
}

// under returns the entries in a folder and below it.
func (c *catalog) under(folder string) []*entry {
	rest := c.from(folder + "/")
	return rest[:len(rest)-len(c.from(folder+string('/'+1)))]
}

func (c *catalog) sort() {
	slices.SortFunc(c.entries, func(a, b *entry) int { return strings.Compare(a.Name, b.Name) })
}

// readCatalogRoot returns nil unless the folder has a catalog of that generation.
func readCatalogRoot(dir string, published *manifest) *catalog {
	c := new(catalog)
	if _, err := readRoot(dir, catalogName, c); err != nil || c.Generation != published.generation {
		return nil
	}
	return c
}

func (c *catalog) readPages(r *reader) error {
	pages := make([][]*entry, len(c.Pages))
	if err := eachPage(len(pages), func(i int) error { return r.readJSON(c.Pages[i], &pages[i]) }); err != nil {
		return err
	}
	c.entries = slices.Concat(pages...)
	c.sort()
	return nil
}

// eachPage calls do with each page's number, on all cores.
func eachPage(pages int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range pages {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// pagesFor is a power of two, so that the pages' members seldom change.
func pagesFor(members, perPage int) int { return 1 << bits.Len(uint(members/perPage)) }

func pageOf(key string, pages int) int {
	sum := hashOf([]byte(key))
	return int(binary.LittleEndian.Uint32(sum[:]) % uint32(pages))
}

func (c *catalog) writePages(f *folder, known []file) error {
	pages := make([][]*entry, pagesFor(len(c.entries), 512))
	for _, e := range c.entries {
		page := &pages[pageOf(e.Name, len(pages))]
		*page = append(*page, e)
	}
	c.Pages = make([]file, len(pages))
	return eachPage(len(pages), func(i int) (err error) {
		c.Pages[i], err = f.packJSON("catalog", pages[i], known...)
		return err
	})
}

// deriveCatalog reads what it can off a generation: all but the files' versions.
func deriveCatalog(m *manifest, segments []*segment, ties []Tie) (*catalog, error) {
	c := new(catalog)
	entries, titles, documents := map[string]*entry{}, map[string]map[string]bool{}, map[term]bool{}
	add := func(p *document.Passage) {
		e := entries[p.Source]
		if e == nil {
			e = &entry{Name: p.Source, From: m.sourceOf(p.Source).Name}
			entries[e.Name], titles[e.Name], c.entries = e, map[string]bool{}, append(c.entries, e)
		}
		if key := termOf(documentTerm, p.Source, p.Document); !documents[key] {
			documents[key] = true
			e.Documents++
		}
		e.Passages++
		e.addTitle(p.Title, titles[e.Name])
	}
	for _, seg := range segments {
		for n := range seg.live {
			p, err := seg.stored(n)
			if err != nil {
				return nil, err
			}
			add(&p)
		}
	}
	for _, tie := range ties {
		if e := entries[tie.Source]; e != nil {
			e.Shows = append(e.Shows, showing{Tie: tie})
		}
	}
	c.sort()
	return c, nil
}
