package knowledge

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/source"
)

// maxBadLines is how many of a file's bad lines are named one by one.
const maxBadLines = 100

// hash is half a SHA-256.
type hash [16]byte

func hashOf(data []byte) hash {
	sum := sha256.Sum256(data)
	return hash(sum[:])
}

// item is a passage that the next generation is to hold. Its text stays on disk.
type item struct {
	id, record, content hash
	// at is where the passage is stored. Until it is, its record lies in the
	// spool at offset.
	at           row
	offset       int64
	recordBytes  int32
	contentBytes int32
}

// snapshot is what the sources hold now.
type snapshot struct {
	items   []item
	ids     map[hash]int // index in items
	titles  []string     // of each document
	skipped []Skipped
}

// scanner reads the sources into a snapshot.
type scanner struct {
	snapshot
	stored    map[hash]row // by record
	published []*segment
	bySource  map[string][]row // published rows under each file and folder, once needed
	spool     *bufio.Writer
	spooled   int64
}

func (s *scanner) scan(ctx context.Context, files []source.File) error {
	for _, f := range files {
		if f.Err == nil && !document.Supported(f.Name) {
			s.skipped = append(s.skipped, Skipped{f.Name, document.ErrUnsupported.Error()})
			continue
		}
		items, titles, skipped := len(s.items), len(s.titles), len(s.skipped)
		unreadable, err := s.read(ctx, f)
		if err == nil && unreadable != nil {
			for _, it := range s.items[items:] {
				delete(s.ids, it.id)
			}
			s.items, s.titles, s.skipped = s.items[:items], s.titles[:titles], s.skipped[:skipped]
			err = s.keep(f.Name, unreadable)
		}
		if err != nil {
			return err
		}
	}
	return s.spool.Flush()
}

// read adds a file's documents. Only err stops the Sync.
func (s *scanner) read(ctx context.Context, f source.File) (unreadable, err error) {
	if f.Err != nil {
		return f.Err, nil
	}
	handle, err := os.Open(f.Path)
	if err != nil {
		return err, nil
	}
	defer handle.Close()
	var firstBad error
	good, bad := 0, 0
	for passages, problem := range document.Read(f.Name, handle) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if problem == nil {
			good++
			if err := s.addDocument(passages); err != nil {
				return nil, err
			}
			continue
		}
		if _, isLine := errors.AsType[*document.LineError](problem); !isLine {
			return problem, nil
		}
		if bad++; bad == 1 {
			firstBad = problem
		}
		if bad <= maxBadLines {
			s.skipped = append(s.skipped, Skipped{f.Name, problem.Error()})
		}
	}
	switch {
	case good == 0 && bad > 0:
		return fmt.Errorf("no line can be read: %w", firstBad), nil
	case good == 0:
		s.skipped = append(s.skipped, Skipped{f.Name, "it holds no text"})
	case bad > maxBadLines:
		s.skipped = append(s.skipped, Skipped{f.Name, fmt.Sprintf("%d more lines cannot be read", bad-maxBadLines)})
	}
	return nil, nil
}

// addDocument drops a passage that is an exact repeat. One whose id is taken by
// another passage gets a suffix, so that nothing is lost.
func (s *scanner) addDocument(passages []document.Passage) error {
	before := len(s.items)
	for _, p := range passages {
		for {
			record, err := json.Marshal(p)
			if err != nil {
				return err
			}
			it := item{id: hashOf([]byte(p.ID)), record: hashOf(record), recordBytes: int32(len(record))}
			holder, taken := s.ids[it.id]
			if !taken {
				if err := s.add(it, p.Content(), record); err != nil {
					return err
				}
				break
			}
			if s.items[holder].record == it.record {
				break
			}
			p.ID += fmt.Sprintf("~%x", it.record[:4])
		}
	}
	if len(s.items) > before {
		s.titles = append(s.titles, passages[0].Title)
	}
	return nil
}

func (s *scanner) add(it item, content string, record []byte) error {
	it.content, it.contentBytes = hashOf([]byte(content)), int32(len(content))
	if it.at = s.stored[it.record]; it.at.segment == nil {
		if _, err := s.spool.Write(record); err != nil {
			return err
		}
		it.offset = s.spooled
		s.spooled += int64(len(record))
	}
	s.ids[it.id] = len(s.items)
	s.items = append(s.items, it)
	return nil
}

// keep carries over the published passages of a file or folder that cannot be read.
func (s *scanner) keep(name string, cause error) error {
	if err := s.listPublished(); err != nil {
		return err
	}
	var order [][2]string
	documents := map[[2]string][]document.Passage{}
	for _, r := range s.bySource[name] {
		p, err := r.passage()
		if err != nil {
			return err
		}
		k := [2]string{p.Source, p.Document}
		if documents[k] == nil {
			order = append(order, k)
		}
		documents[k] = append(documents[k], p)
	}
	for _, k := range order {
		if err := s.addDocument(documents[k]); err != nil {
			return err
		}
	}
	reason := source.Cause(cause).Error()
	if len(order) > 0 {
		reason += " (its earlier passages are kept)"
	}
	s.skipped = append(s.skipped, Skipped{name, reason})
	return nil
}

func (s *scanner) checkSharesAFile(files []source.File) error {
	if err := s.listPublished(); err != nil {
		return err
	}
	if slices.ContainsFunc(files, func(f source.File) bool { return s.bySource[f.Name] != nil }) {
		return nil
	}
	return fmt.Errorf("%w, which this would remove; name a new folder, or replace it with `unirvqa index`", ErrOtherSources)
}

func (s *scanner) listPublished() error {
	if s.bySource != nil {
		return nil
	}
	s.bySource = map[string][]row{}
	for _, seg := range s.published {
		for n := range seg.vectors.Passages() {
			if seg.Deleted.Has(n) {
				continue
			}
			p, err := row{seg, n}.passage()
			if err != nil {
				return err
			}
			for name := p.Source; name != "." && name != "/"; name = path.Dir(name) {
				s.bySource[name] = append(s.bySource[name], row{seg, n})
			}
		}
	}
	return nil
}
