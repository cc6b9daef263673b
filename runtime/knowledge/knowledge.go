// Package knowledge keeps a searchable index of a user's documents in a folder.
//
// A folder holds one published generation: a manifest that names immutable
// segments and the passages deleted from them. Sync brings it up to date and
// publishes the next generation by one rename. One Sync runs in a folder at a
// time. Any number of readers may Open it meanwhile, and each keeps the
// generation that it opened.
package knowledge

import (
	"context"
	"encoding/json"
	"errors"

	"unirvqa.io/unirvqa/runtime/photo"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// Errors that callers can tell apart with errors.Is.
var (
	ErrNotIndex       = errors.New("not an index")
	ErrDamaged        = errors.New("damaged index")
	ErrWrongRetriever = errors.New("wrong retriever")
	ErrLocked         = errors.New("index is being written")
	ErrOtherSources   = errors.New("the index holds other knowledge")
	ErrEmptySource    = errors.New("a source has turned up empty")
	ErrNoSpace        = errors.New("not enough disk space")
	ErrNoMemory       = errors.New("not enough memory")
)

// MaxTitles is the most distinct titles that are embedded for linking.
const MaxTitles = 2000

// Retriever turns texts into token vectors.
type Retriever interface {
	// Digest identifies the vector space. An index records it.
	Digest() string
	Width() int
	// Memory is about how many bytes it holds, outside Go's heap, while it encodes.
	Memory() int64
	// EncodePassages is given some hundreds of texts a call, and returns a
	// matrix for each.
	EncodePassages(ctx context.Context, texts []string) ([]plaid.Matrix, error)
}

// Linker embeds titles and pictures in the space in which photos are matched to them.
type Linker interface {
	Digest() string
	// Memory is as for a Retriever.
	Memory() int64
	EmbedTitles(ctx context.Context, titles []string) ([][]float32, error)
	// EmbedPicture gives a unit vector for each view of a picture. The first
	// stands for them all. Several calls run at once.
	EmbedPicture(ctx context.Context, picture *photo.Photo) ([][]float32, error)
}

// The stages that Progress is told of.
const (
	StageReading  = "reading"  // files
	StagePictures = "pictures" // picture files
	StageEncoding = "encoding" // texts
	StageMerging  = "merging"  // passages
)

// SyncOptions steer Sync. Only Retriever is required.
type SyncOptions struct {
	Retriever Retriever
	// Linker may be nil: titles and pictures that are already embedded then stay so.
	Linker Linker
	// Assigner, if set, takes k-means' assignment off the CPU.
	Assigner plaid.Assigner
	// Bits is the size of a residual's value, 2 or 4. Zero keeps the index's
	// own, and is 4 for a new index.
	Bits int
	// SameSources refuses, with ErrOtherSources, to replace an index that has no
	// file in common with the sources.
	SameSources bool
	// Settings is kept in the index for the caller; see ReadSettings.
	Settings json.RawMessage

	// Memory bounds the process, in bytes. If it is set, so is Go's memory limit
	// while the build runs.
	Memory int64
	// Disk bounds the folder, where that is less than its disk has free.
	Disk int64
	// Shards above 1 make a Sync with much to encode stop once it has read the
	// sources and trained centroids. EncodeShard and Finish do the rest.
	Shards int

	// Fetch puts one of Files into the folder, when it is needed and missing.
	// With it, only the roots need be there. It is given one file at a time.
	Fetch func(ctx context.Context, name string) error
	// Checkpoint is called whenever more work has been kept. A copy of Files
	// that is made meanwhile resumes from there.
	Checkpoint func(ctx context.Context) error
	// Progress is told how much of a stage is done, one call at a time.
	Progress func(stage string, done, total int)
	// Waiting is called if another Sync holds the folder, before waiting for it.
	Waiting func()

	sizes sizes
}

// Report says what a Sync did, and what the index now holds.
type Report struct {
	Documents int `json:"documents"`
	Passages  int `json:"passages"`
	Pictures  int `json:"pictures"`
	// Read counts the files that were opened.
	Read int `json:"read"`
	// Encoded counts the texts that went through the retriever.
	Encoded int `json:"encoded"`
	// Removed counts the passages that were deleted or replaced.
	Removed int `json:"removed"`
	// Merged counts the passages that were copied to larger segments.
	Merged int `json:"merged"`
	// Trained says that the index got more centroids, or all new ones.
	Trained bool           `json:"trained"`
	Skipped []Skipped      `json:"skipped"`
	Sources []SourceReport `json:"sources"`
	// Vectors counts the token vectors of the index's passages.
	Vectors  int   `json:"vectors"`
	Segments int   `json:"segments"`
	Bytes    int64 `json:"bytes"`
	// Titles counts the titles that photos can be linked to. Linking is "on", or
	// "off: " and the reason.
	Titles  int    `json:"titles"`
	Linking string `json:"linking"`
	// Kernel names the vector instructions in use.
	Kernel     string `json:"kernel"`
	Generation string `json:"generation"`
	// Changed says that a new generation was published.
	Changed bool `json:"changed"`
	// Unfinished says that the rest of the build is left to shards.
	Unfinished bool `json:"unfinished,omitempty"`
}

// SourceReport says what one source holds.
type SourceReport struct {
	Name      string `json:"name"`
	Revision  string `json:"revision"`
	Files     int    `json:"files"`
	Documents int    `json:"documents"`
	Passages  int    `json:"passages"`
}

// Skipped is a file, or a part of one, that could not be indexed.
type Skipped struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}
