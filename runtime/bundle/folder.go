package bundle

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// ManifestFile is the manifest's name in a bundle's folder.
const ManifestFile = "bundle.json"

// ErrDamaged reports a bundle whose files are not those that were written.
var ErrDamaged = errors.New("the model bundle is damaged")

func damaged(dir string, cause error) error {
	return fmt.Errorf("%w: %w; delete %s and import the model again", ErrDamaged, cause, dir)
}

// Read reads the manifest in dir and checks that each file is there with its
// size. Verify checks their content too.
func Read(dir string) (*Manifest, error) {
	m, err := ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	for _, f := range m.Files {
		info, err := os.Stat(filepath.Join(dir, f.Name))
		if err == nil && info.Size() != f.Size {
			err = fmt.Errorf("%s has %d bytes, not %d", f.Name, info.Size(), f.Size)
		}
		if err != nil {
			return nil, damaged(dir, err)
		}
	}
	return m, nil
}

// ReadManifest reads the manifest in dir, and looks at no other file.
func ReadManifest(dir string) (*Manifest, error) {
	data, err := os.ReadFile(filepath.Join(dir, ManifestFile))
	if err != nil {
		return nil, fmt.Errorf("%s is not a model bundle: %w", dir, err)
	}
	m := new(Manifest)
	if err := json.Unmarshal(data, m); err != nil {
		return nil, damaged(dir, fmt.Errorf("%s: %w", ManifestFile, err))
	}
	if m.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("the bundle %s has format %d and this program reads up to %d; upgrade unirvqa", dir, m.FormatVersion, FormatVersion)
	}
	if err := cmp.Or(m.checkNames(), m.checkArchitecture()); err != nil {
		return nil, damaged(dir, err)
	}
	return m, nil
}

func (m *Manifest) checkArchitecture() error {
	switch {
	case FormatOf(m.Architecture) == 0 || (m.Architecture == UnifiedArchitecture) != (m.Unified != nil),
		(m.Architecture == KBCENArchitecture) != (m.KBCEN != nil), m.KBCEN != nil && !m.CanLink():
		return fmt.Errorf("%s does not describe a model of the architecture %q", ManifestFile, m.Architecture)
	case m.Unified != nil:
		return m.Unified.Check()
	case m.KBCEN != nil && m.KBCEN.Reasoning != nil:
		return m.KBCEN.Reasoning.Check()
	}
	return nil
}

func (m *Manifest) checkNames() error {
	listed := map[string]bool{"": true}
	for _, f := range m.Files {
		if !filepath.IsLocal(f.Name) {
			return fmt.Errorf("the file name %q leaves its folder", f.Name)
		}
		listed[f.Name] = true
	}
	if m.FormatVersion < 1 || m.Retriever.Digest == "" || m.Retriever.Width < 1 {
		return fmt.Errorf("%s lacks a format version or a retriever", ManifestFile)
	}
	used := []string{m.Retriever.Tokenizer, m.Linker.Tokenizer, m.Guesser.Tokenizer, m.Reader.Tokenizer}
	if m.Unified != nil {
		used = append(used, m.Unified.Instruction.Tokenizer, m.Unified.Lexicon)
	}
	if k := m.KBCEN; k != nil {
		used = append(used, k.Text.Tokenizer, k.Reasoner.RGCN, k.Reasoner.Lexicon)
	}
	for _, g := range m.Graphs {
		used = append(used, g.File, g.GPUFile)
	}
	for _, name := range used {
		if !listed[name] {
			return fmt.Errorf("%s uses %q, which it does not list", ManifestFile, name)
		}
	}
	return nil
}

// Verify compares every file in dir with its digest.
func Verify(dir string) error {
	m, err := Read(dir)
	if err != nil {
		return err
	}
	found := slices.Clone(m.Files)
	if err := describeAll(dir, found); err != nil {
		return damaged(dir, err)
	}
	for i, want := range m.Files {
		if found[i].SHA256 != want.SHA256 {
			return damaged(dir, fmt.Errorf("%s does not match its digest", want.Name))
		}
	}
	return nil
}

// Write lists the files that are in dir and then writes the manifest there.
func (m *Manifest) Write(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	m.FormatVersion, m.Files = FormatOf(m.Architecture), nil
	for _, entry := range entries {
		if entry.Name() != ManifestFile {
			m.Files = append(m.Files, File{Name: entry.Name()})
		}
	}
	if err := describeAll(dir, m.Files); err != nil {
		return err
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ManifestFile), append(data, '\n'), 0o644)
}

// describeAll hashes the named files of dir, on all cores.
func describeAll(dir string, files []File) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		group.Go(func() (err error) {
			files[i], err = Describe(filepath.Join(dir, f.Name))
			return err
		})
	}
	return group.Wait()
}

// Describe hashes the file at path.
func Describe(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, f)
	return File{Name: filepath.Base(path), Size: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, err
}

// Digest identifies the bundle, with all its files and settings.
func (m *Manifest) Digest() string { return DigestOf(m) }

// DigestOf is "sha256:" and the hash of the values' JSON.
func DigestOf(values ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(values); err != nil {
		panic(err) // only a type that has no JSON form gets here
	}
	return "sha256:" + hex.EncodeToString(hash.Sum(nil))
}

// Short is the start of a digest from DigestOf: enough for a name.
func Short(digest string) string { return digest[len("sha256:"):][:16] }
