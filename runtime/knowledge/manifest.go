package knowledge

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"unirvqa.io/unirvqa/runtime/plaid"
)

// format is the version of the manifest and of all that it names. A field that
// older programs can ignore needs no new version.
const format = 1

const (
	manifestName = "unirvqa-index.json"
	// pendingName lists the segments that an unfinished Sync has written.
	pendingName = "unirvqa-pending.json"
)

// manifest describes a generation.
type manifest struct {
	Retriever string `json:"retriever"`
	Width     int    `json:"width"`
	Bits      int    `json:"bits"`
	// Codebook compresses new passages. An empty index has none.
	Codebook file `json:"codebook,omitzero"`
	// TrainedBytes is how much text the index held when Codebook was trained.
	TrainedBytes int64          `json:"trainedBytes,omitempty"`
	Segments     []segmentEntry `json:"segments,omitempty"`
	Titles       file           `json:"titles,omitzero"`
	// Parent is the generation that a pending manifest adds to.
	Parent string `json:"parent,omitempty"`

	generation string
}

// segmentEntry names a segment's folder and the files that it needs.
type segmentEntry struct {
	Name     string `json:"name"`
	Codebook file   `json:"codebook"`
	// Vectors is a plaid segment, and its checksum is that segment's own.
	Vectors file `json:"vectors"`
	// Passages are the files of a closed badger database.
	Passages []file       `json:"passages"`
	Deleted  plaid.Bitmap `json:"deleted,omitempty"`
}

// file is an immutable file, named from the index's folder.
type file struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	CRC32C uint32 `json:"crc32c"`
}

// envelope is a manifest's file. The generation is the digest of its manifest.
type envelope struct {
	Format     int             `json:"format"`
	Generation string          `json:"generation"`
	Manifest   json.RawMessage `json:"manifest"`
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// seal sets the manifest's generation and returns its file's content.
func (m *manifest) seal() ([]byte, error) {
	body, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	m.generation = digest(body)
	return json.Marshal(envelope{format, m.generation, body})
}

func parseManifest(name string, data []byte) (*manifest, error) {
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, damaged(name, err)
	}
	if e.Format > format {
		return nil, fmt.Errorf("the index has format %d, and this program reads up to %d; upgrade it", e.Format, format)
	}
	if e.Format < 1 || digest(e.Manifest) != e.Generation {
		return nil, damaged(name, errChecksum)
	}
	m := &manifest{generation: e.Generation}
	if err := json.Unmarshal(e.Manifest, m); err != nil {
		return nil, damaged(name, err)
	}
	names := []string{}
	for _, s := range m.Segments {
		names = append(names, s.Name)
	}
	for _, f := range m.files() {
		names = append(names, f.Name)
	}
	for _, n := range names {
		if !fs.ValidPath(n) || !ownName.MatchString(topName(n)) {
			return nil, damaged(name, fmt.Errorf("it names %q, which is no file of an index", n))
		}
	}
	return m, nil
}

// readManifest's error is fs.ErrNotExist if there is no such manifest.
func readManifest(dir, name string) (*manifest, error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	return parseManifest(name, data)
}

// readPublished explains why a folder has no generation to read.
func readPublished(dir string) (*manifest, error) {
	m, err := readManifest(dir, manifestName)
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

// files lists all that the manifest names, each once.
func (m *manifest) files() []file {
	all := []file{m.Codebook, m.Titles}
	for _, s := range m.Segments {
		all = append(append(all, s.Codebook, s.Vectors), s.Passages...)
	}
	files, listed := all[:0], map[file]bool{{}: true}
	for _, f := range all {
		if !listed[f] {
			listed[f] = true
			files = append(files, f)
		}
	}
	return files
}

// Files lists the files of the current generation, relative to dir and with
// forward slashes. A copy of them is a whole index. The manifest comes last:
// it alone is ever replaced, and that by a rename.
func Files(dir string) ([]string, error) {
	m, err := readPublished(dir)
	if err != nil {
		return nil, inIndex(dir, err)
	}
	var names []string
	for _, f := range m.files() {
		names = append(names, f.Name)
	}
	return append(names, manifestName), nil
}

var errChecksum = errors.New("it fails its checksum")

func damaged(name string, cause error) error {
	return fmt.Errorf("%w: %s: %w; delete the index and build it again", ErrDamaged, name, cause)
}

func inIndex(dir string, err error) error { return fmt.Errorf("index %s: %w", dir, err) }
