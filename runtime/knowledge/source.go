package knowledge

import (
	"maps"
	"slices"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/source"
)

// Source is a source of files, and how to read them.
type Source struct {
	// Name leads the name of each file. It may be empty if there is one source.
	Name  string
	Files source.Source
	Reading
}

// Reading says how a source's files become knowledge.
type Reading struct {
	// Link is a template for each passage's URL. It may hold {path}, {revision},
	// {id}, {page}, {line} and {row}.
	Link   string  `json:"link,omitempty"`
	Tables []Table `json:"tables,omitempty"`
	// Metadata is given to every passage.
	Metadata map[string]string `json:"metadata,omitempty"`
	// AllowEmpty lets a source that had knowledge have none.
	AllowEmpty bool `json:"allowEmpty,omitempty"`
}

// Table maps the columns of some files.
type Table struct {
	// Files are patterns within the source. None means every file.
	Files []string `json:"files,omitempty"`
	document.Table
}

// Paths returns the sources of local files and folders, as source.Paths names
// them. They leave out the index's own folder.
func Paths(paths []string, index string, otherSources bool) ([]Source, error) {
	named, err := source.Paths(paths, index, otherSources)
	sources := make([]Source, len(named))
	for i, n := range named {
		sources[i] = Source{Name: n.Name, Files: n.Source}
	}
	return sources, err
}

// Check says what is wrong with the settings.
func (r *Reading) Check() error {
	for _, t := range r.Tables {
		if err := source.CheckPatterns(t.Files); err != nil {
			return err
		}
	}
	return checkLink(r.Link)
}

// options gives the tables that apply to a file of the source.
func (r *Reading) options(file string) (opts document.Options) {
	for _, t := range r.Tables {
		if len(t.Files) == 0 || source.Match(t.Files, file) {
			opts.Tables = append(opts.Tables, t.Table)
		}
	}
	return opts
}

// metadata adds the source's metadata to a passage's own. The source's wins, so
// that a file cannot pass a filter that is meant to leave its source out.
func (r *Reading) metadata(own map[string]string) map[string]string {
	if len(r.Metadata) == 0 {
		return own
	}
	all := maps.Clone(r.Metadata)
	for key, value := range own {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(r.Metadata)), func(set string) bool { return fold(set) == fold(key) }) {
			all[key] = value
		}
	}
	return all
}
