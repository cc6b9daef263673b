package knowledge

import (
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
