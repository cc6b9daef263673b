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
	"errors"

	"unirvqa.io/unirvqa/runtime/document"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// Errors that callers can tell apart with errors.Is.
var (
	ErrNotIndex       = errors.New("not an index")
	ErrDamaged        = errors.New("damaged index")
	ErrWrongRetriever = errors.New("wrong retriever")
	ErrLocked         = errors.New("index is being written")
	ErrOtherSources   = errors.New("the index holds other knowledge")
	ErrNoSpace        = errors.New("not enough disk space")
)

// MaxTitles is the most distinct titles that are embedded for linking.
const MaxTitles = 2000

// Retriever turns texts into token vectors.
type Retriever interface {
	// Digest identifies the vector space. An index records it.
	Digest() string
	Width() int
	// EncodePassages is given some hundreds of texts a call, and returns a
	// matrix for each.
	EncodePassages(ctx context.Context, texts []string) ([]plaid.Matrix, error)
}

// Linker embeds titles in the space in which photos are matched to them.
type Linker interface {
	Digest() string
	EmbedTitles(ctx context.Context, titles []string) ([][]float32, error)
}

// SyncOptions steer Sync. Only Retriever is required.
type SyncOptions struct {
	Retriever Retriever
	// Linker may be nil: titles that are already embedded then stay so.
	Linker Linker
	// Bits is the size of a residual's value, 2 or 4. Zero keeps the index's
	// own, and is 4 for a new index.
	Bits int
	// SameSources refuses, with ErrOtherSources, to replace an index that has no
	// passage and no file in common with the paths.
	SameSources bool
	// Progress is told how many of the texts to encode are done.
	Progress func(done, total int)
	// Waiting is called if another Sync holds the folder, before waiting for it.
	Waiting func()

	sizes sizes
}

// Report says what a Sync did, and what the index now holds.
type Report struct {
	Documents int `json:"documents"`
	Passages  int `json:"passages"`
	// Encoded counts the texts that went through the retriever.
	Encoded int `json:"encoded"`
	// Removed counts the passages that were deleted or replaced.
	Removed int       `json:"removed"`
	Skipped []Skipped `json:"skipped"`
	// Vectors counts the token vectors of the index's passages.
	Vectors  int   `json:"vectors"`
	Segments int   `json:"segments"`
	Bytes    int64 `json:"bytes"`
	// Titles counts distinct titles. Linking is "on", or "off: " and the reason.
	Titles  int    `json:"titles"`
	Linking string `json:"linking"`
	// Kernel names the vector instructions in use.
	Kernel     string `json:"kernel"`
	Generation string `json:"generation"`
	// Changed says that a new generation was published.
	Changed bool `json:"changed"`
}

// Skipped is a file, or a line of one, that could not be indexed.
type Skipped struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// SearchOptions steer Search: K is the number of passages wanted, and Exact
// scores every passage.
type SearchOptions = plaid.SearchOptions

// Hit is a passage with its MaxSim score: the sum, over the query's rows, of
// each row's best cosine in the passage.
type Hit struct {
	document.Passage
	Score float32 `json:"score"`
}
