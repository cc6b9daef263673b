package knowledge

import (
	"context"
	"os"
	"slices"

	"unirvqa.io/unirvqa/runtime/document"
)

// Passages reads the sources as Sync would, with no model. It returns the
// passages of their index, in the order of their files, and what was skipped.
func Passages(ctx context.Context, sources []Source) ([]document.Passage, []Skipped, error) {
	scratch, err := os.MkdirTemp("", "unirvqa-passages-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	var passages []document.Passage
	report, err := withBuild(ctx, scratch, &folder{dir: scratch}, SyncOptions{Retriever: unusedRetriever{}}, func(b *build) error {
		if err := b.load(); err != nil {
			return err
		}
		if err := b.survey(ctx, sources); err != nil {
			return err
		}
		slices.SortFunc(b.spool.items, func(a, b item) int { return inFileOrder(&a, &b) })
		passages = make([]document.Passage, len(b.spool.items))
		for i := range passages {
			if passages[i], err = b.passageOf(&b.spool.items[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return passages, report.Skipped, nil
}

// unusedRetriever is for a build that stops before it encodes.
type unusedRetriever struct{ Retriever }

func (unusedRetriever) Digest() string { return "" }
func (unusedRetriever) Width() int     { return 0 }
func (unusedRetriever) Memory() int64  { return 0 }
