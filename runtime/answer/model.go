package answer

import (
	"context"
	"errors"

	"unirvqa.io/unirvqa/runtime/bundle"
	"unirvqa.io/unirvqa/runtime/knowledge"
	"unirvqa.io/unirvqa/runtime/plaid"
)

// ErrCannotAnswer reports a photo given to a model that only indexes and searches.
var ErrCannotAnswer = errors.New("this model is a retriever alone: it can index and search, but cannot look at a photo")

// Model is what the procedure needs of a model. It must be safe for concurrent use.
type Model interface {
	Manifest() *bundle.Manifest
	// Look decodes a photo's file.
	Look(image []byte) (Sight, error)
	EncodeQuery(ctx context.Context, text string) (plaid.Matrix, error)
	Read(ctx context.Context, prompt string) (Generation, error)
	// Linker is nil if the model has none.
	Linker() knowledge.Linker
}

// Sight is a photo as a model sees it. Each image encoder runs at most once.
type Sight interface {
	// Encode runs the guesser's image encoder ahead of the first question.
	Encode(ctx context.Context) error
	Ask(ctx context.Context, question string) (Generation, error)
	// Name says what the photo shows.
	Name(ctx context.Context) (Generation, error)
	// Embed gives the photo's unit vector in the linker's space.
	Embed(ctx context.Context) ([]float32, error)
}

// UnifiedModel is a Model of the unified architecture. Pose takes the place of
// its EncodeQuery and Read, and of its sights' Ask and Name.
type UnifiedModel interface {
	// Pose encodes a question about a photo. sight may be nil. subject is what the
	// photo is known to show, if anything.
	Pose(ctx context.Context, sight Sight, question, subject string) (Posed, error)
}

// Posed is a question that a UnifiedModel has encoded.
type Posed interface {
	Query() plaid.Matrix
	// Score encodes passages, and gives the query's MaxSim with each.
	Score(ctx context.Context, passages []string) ([]float32, error)
	Guess(ctx context.Context) (Generation, error)
	// Reflect gives the chance that an answer is right.
	Reflect(ctx context.Context, answer string) (float64, error)
	Read(ctx context.Context, passage string) (Generation, error)
}

// Generation is a text that a model wrote.
type Generation struct {
	Text        string
	Probability float64
	// Openings are the first words that the model thought possible, likeliest first.
	Openings []Opening
}

// Opening is a word, or the start of one, with the chance that an answer begins so.
type Opening struct {
	Word        string
	Probability float64
}

// Other first words are alternatives if they are among the likeliest few, and likely enough.
const (
	maxAlternatives     = 3
	alternativeMinShare = 0.03
)

// likelyWords are the first words that had a fair chance.
func (g Generation) likelyWords() (words []string) {
	for _, o := range g.Openings {
		if o.Probability >= 0.01 {
			words = append(words, o.Word)
		}
	}
	return words
}

// Alternatives are the likely first words that the model did not take.
func (g Generation) Alternatives() (words []string) {
	for i, o := range g.Openings {
		if i > 0 && i <= maxAlternatives && o.Probability >= alternativeMinShare {
			words = append(words, o.Word)
		}
	}
	return words
}
