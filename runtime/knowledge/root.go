package knowledge

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// format is the version of the roots and of all that they name. A field that
// older programs can ignore needs no new version.
const format = 2

// A root is a small file that names immutable ones. Only roots are ever replaced.
type root interface{ files() []file }

const (
	manifestName = "unirvqa-index.json"
	catalogName  = "unirvqa-sources.json"
	pendingName  = "unirvqa-pending.json"
	planName     = "unirvqa-plan.json"
)

func shardName(shard int) string { return fmt.Sprintf("unirvqa-shard-%d.json", shard) }

const rootPattern = `unirvqa-(index|sources|pending|plan|shard-\d+)\.json`

var rootName = regexp.MustCompile("^" + rootPattern + "$")

// IsRoot says whether a name from Files is one that must be on disk even with
// SyncOptions.Fetch. Any other file is named after its content.
func IsRoot(name string) bool { return rootName.MatchString(name) }

// envelope is a root's file. A generation is the digest of its manifest.
type envelope struct {
	Format int             `json:"format"`
	Digest string          `json:"generation"`
	Body   json.RawMessage `json:"manifest"`
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// seal returns a root's file and its digest.
func seal(r root) (data []byte, sum string, err error) {
	body, err := json.Marshal(r)
	if err != nil {
		return nil, "", err
	}
	sum = digest(body)
	data, err = json.Marshal(envelope{format, sum, body})
	return data, sum, err
}

// unseal fills r and returns its digest.
func unseal(name string, data []byte, r root) (string, error) {
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return "", damaged(name, err)
	}
	if e.Format > format {
		return "", fmt.Errorf("the index has format %d, and this program reads up to %d; upgrade it", e.Format, format)
	}
	if e.Format < 1 || digest(e.Body) != e.Digest {
		return "", damaged(name, errChecksum)
	}
	if err := json.Unmarshal(e.Body, r); err != nil {
		return "", damaged(name, err)
	}
	for _, f := range r.files() {
		if f != (file{}) && (!fs.ValidPath(f.Name) || !ownName.MatchString(topName(f.Name))) {
			return "", damaged(name, fmt.Errorf("it names %q, which is no file of an index", f.Name))
		}
	}
	return e.Digest, nil
}

// readRoot's error is fs.ErrNotExist if there is no such root.
func readRoot(dir, name string, r root) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return "", err
	}
	return unseal(name, data, r)
}

// Files lists the files that the folder's state needs, published or not, and
// whether or not they have been fetched. Names are relative to dir, with forward
// slashes, and the roots come last.
func Files(dir string) ([]string, error) {
	names, err := listFiles(dir)
	if err == nil && len(names) == 0 {
		_, err = readPublished(dir)
	}
	if err != nil {
		return nil, inIndex(dir, err)
	}
	return names, nil
}

func listFiles(dir string) ([]string, error) {
	var files []file
	var roots []string
	add := func(name string, r root) { files, roots = append(files, r.files()...), append(roots, name) }
	published, err := readManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		published = &manifest{}
	} else if err != nil {
		return nil, err
	}
	if c := readCatalogRoot(dir, published); c != nil {
		add(catalogName, c)
	}
	if p := readPending(dir, published); p != nil {
		add(pendingName, p)
	}
	if p, err := readPlan(dir, published); err == nil {
		add(planName, p)
		for shard := range p.Shards {
			if s := p.readShard(dir, shard); s != nil {
				add(shardName(shard), s)
			}
		}
	}
	if published.generation != "" {
		add(manifestName, published)
	}
	var names []string
	for _, f := range distinct(files) {
		names = append(names, f.Name)
	}
	return append(names, roots...), nil
}

// distinct drops repeats, and the zero file.
func distinct(files []file) []file {
	listed := map[string]bool{"": true}
	return slices.DeleteFunc(files, func(f file) (drop bool) {
		drop, listed[f.Name] = listed[f.Name], true
		return drop
	})
}

var errChecksum = errors.New("it fails its checksum")

func damaged(name string, cause error) error {
	return fmt.Errorf("%w: %s: %w; delete the index and build it again", ErrDamaged, name, cause)
}

func inIndex(dir string, err error) error { return fmt.Errorf("index %s: %w", dir, err) }
