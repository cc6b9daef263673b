package jobspec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"

	"unirvqa.io/unirvqa/runtime/artifact"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/source"
)

// Source is a named set of files. A passage's source is NAME/PATH.
type Source struct {
	Name string `json:"name"`
	// Tree holds inline or ConfigMap files that the manager pushed, so the Job
	// reads exactly the bytes that the manager saw. From then has only patterns.
	Tree string      `json:"tree,omitempty"`
	From source.Spec `json:"from,omitzero"`
	// SecretDir is where the Secret of this source, and of no other, is mounted.
	SecretDir string            `json:"secretDir,omitempty"`
	Reading   knowledge.Reading `json:"reading,omitzero"`
}

// Pinned gives the revision of a source whose spec fixes its content. It is empty
// for one that has to be asked.
func (s Source) Pinned() string {
	if a := s.From.Archive; a != nil {
		return Revision(cmp.Or(a.Revision, a.Digest))
	}
	return s.Tree
}

// Check says what is wrong with the source. It contacts nothing.
func (s Source) Check() error {
	if !fs.ValidPath(s.Name) || s.Name == "." || strings.ContainsAny(s.Name, `/\`) {
		return fmt.Errorf("a source cannot be named %q", s.Name)
	}
	err := cmp.Or(source.CheckPatterns(s.From.Include), source.CheckPatterns(s.From.Exclude), s.Reading.Check())
	if s.Tree == "" {
		err = cmp.Or(err, s.From.Check())
	}
	if err != nil {
		return fmt.Errorf("source %s: %w", s.Name, err)
	}
	return nil
}

func checkSources(sources []Source) error {
	names := map[string]bool{}
	for _, src := range sources {
		if err := src.Check(); err != nil {
			return err
		}
		if names[src.Name] {
			return fmt.Errorf("two sources are named %q", src.Name)
		}
		names[src.Name] = true
	}
	return nil
}

// Revision gives a source's revision as a status holds it. Cutting one that does
// not fit could hide a change, so its digest stands in.
func Revision(revision string) string {
	revision = source.Upstream(revision)
	if len(revision) > MaxTextBytes || strings.ToValidUTF8(revision, "") != revision {
		return artifact.Digest([]byte(revision))
	}
	return revision
}

// Identify is a digest of sources at the revisions that are given by name. It is
// empty if a source cannot tell its revision.
func Identify(sources []Source, revisions map[string]string) string {
	var all []any
	for _, s := range sources {
		if revisions[s.Name] == "" {
			return ""
		}
		all = append(all, s, revisions[s.Name])
	}
	data, _ := json.Marshal(all) // they hold only strings and booleans
	return artifact.Hex(artifact.Digest(data))[:24]
}
