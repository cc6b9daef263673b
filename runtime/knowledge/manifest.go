package knowledge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// manifest describes a generation.
type manifest struct {
	Retriever string `json:"retriever"`
	Width     int    `json:"width"`
	Bits      int    `json:"bits"`
	// Codebook compresses new passages. An empty index has none.
	Codebook file            `json:"codebook,omitzero"`
	Segments []segmentEntry  `json:"segments,omitempty"`
	Titles   file            `json:"titles,omitzero"`
	Album    albumEntry      `json:"album,omitzero"`
	Sources  []sourceEntry   `json:"sources,omitempty"`
	Settings json.RawMessage `json:"settings,omitempty"`

	generation string
}

// segmentEntry names a segment's files, which lie in a folder of its own.
type segmentEntry struct {
	Codebook file `json:"codebook"`
	// Vectors is a plaid segment, and its checksum is that segment's own.
	Vectors file `json:"vectors"`
	// Passages are the files of a closed badger database.
	Passages []file `json:"passages"`
	// Keys is absent in format 1.
	Keys file `json:"keys,omitzero"`
	// Originals is absent if no passage is late.
	Originals file         `json:"originals,omitzero"`
	Deleted   plaid.Bitmap `json:"deleted,omitempty"`
	// Moved says how far each passage has moved in its file since it was written.
	Moved file `json:"moved,omitzero"`
}

func (e *segmentEntry) name() string { return topName(e.Vectors.Name) }

func filesOf(segments []segmentEntry) (files []file) {
	for _, s := range segments {
		files = append(append(files, s.Codebook, s.Vectors, s.Keys, s.Originals, s.Moved), s.Passages...)
	}
	return files
}

// sourceEntry is what a generation keeps of a source.
type sourceEntry struct {
	Name string `json:"name,omitempty"`
	// Link is the source's template, with its revision filled in.
	Link   string  `json:"link,omitempty"`
	Tables []Table `json:"tables,omitempty"`
}

func (m *manifest) files() []file {
	return distinct(append(append(filesOf(m.Segments), m.Codebook, m.Titles, m.Album.Ties), m.Album.Pages...))
}

func (m *manifest) bytes() (total int64) {
	for _, f := range m.files() {
		total += f.Size
	}
	return total
}

func (m *manifest) checkRetriever(digest string) error {
	if digest != m.Retriever {
		return fmt.Errorf("%w: it was built with %.19s, and the model has %.19s; use the model that built it, or index into a new folder",
			ErrWrongRetriever, m.Retriever, digest)
	}
	return nil
}

// readManifest's error is fs.ErrNotExist if nothing is published.
func readManifest(dir string) (m *manifest, err error) {
	m = new(manifest)
	if m.generation, err = readRoot(dir, manifestName, m); err != nil {
		return nil, err
	}
	return m, nil
}

// readPublished explains why a folder has no generation to read.
func readPublished(dir string) (*manifest, error) {
	m, err := readManifest(dir)
	if err == nil {
		return m, nil
	}
	entries, listErr := os.ReadDir(dir)
	switch {
	case listErr != nil:
		err = fmt.Errorf("%w: %w", ErrNotIndex, listErr)
	case !errors.Is(err, fs.ErrNotExist):
	case len(entries) == 0 || foreign(entries) != "":
		err = fmt.Errorf("%w: it has no %s", ErrNotIndex, manifestName)
	default:
		err = fmt.Errorf("%w: %s is missing, or the first build has not finished; index the sources again", ErrDamaged, manifestName)
	}
	return nil, err
}

// ReadSettings returns the SyncOptions.Settings of the generation in dir. It is
// nil if there is none that can be read, of which a Sync gives the reason.
func ReadSettings(dir string) json.RawMessage {
	if m, err := readManifest(dir); err == nil {
		return m.Settings
	}
	return nil
}

// Generation returns the digest of the generation that Open would open.
func Generation(dir string) (string, error) {
	m, err := readPublished(dir)
	if err != nil {
		return "", inIndex(dir, err)
	}
	return m.generation, nil
}
