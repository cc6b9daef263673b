package plaid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// MaxQueryRows is the most rows that a query may have.
const MaxQueryRows = 4096

// Part is a segment and the passages of it that searches leave out.
type Part struct {
	Segment *Segment
	Deleted Bitmap
}

// Index searches segments as one. Within it, passages are numbered straight
// through the parts.
type Index struct {
	codebook *Codebook
	parts    []Part
	firsts   []int // of each part, and then the total
	deleted  []int
	scratch  sync.Pool
}

// NewIndex joins parts that were all written with codebook c, or one that c extends.
func NewIndex(c *Codebook, parts ...Part) (*Index, error) {
	x := &Index{codebook: c, parts: parts, firsts: []int{0}}
	for i, part := range parts {
		if !c.extends(part.Segment.codebook) {
			return nil, errors.New("the segments of an index must share its codebook")
		}
		for p := range min(part.Segment.Passages(), 8*len(part.Deleted)) {
			if part.Deleted.Has(p) {
				x.deleted = append(x.deleted, x.firsts[i]+p)
			}
		}
		x.firsts = append(x.firsts, x.firsts[i]+part.Segment.Passages())
	}
	x.scratch.New = func() any { return &search{Index: x} }
	return x, nil
}

// Passages is the number of passages that are not deleted.
func (x *Index) Passages() int { return x.total() - len(x.deleted) }

func (x *Index) total() int { return x.firsts[len(x.parts)] }

func (x *Index) locate(id int) (part, passage int) {
	after, _ := slices.BinarySearch(x.firsts, id+1)
	return after - 1, id - x.firsts[after-1]
}

// SearchOptions steer Search.
type SearchOptions struct {
	// K is the number of results wanted. Zero means 10.
	K int
	// Exact scores every passage, in place of narrowing in stages.
	Exact bool
	// Only, unless it is nil, holds for each part the passages that may be returned.
	Only []Bitmap
	// Kernel is one of Kernels. Empty means the one in use.
	Kernel string
	// Trace may be nil.
	Trace *Trace
}

// Result is a passage of one of the index's parts, with its MaxSim. A passage
// with no vectors scores zero.
type Result struct {
	Part, Passage int
	Score         float32
}

// Search returns the K best passages, or all if there are fewer, best first. Of
// equal scores the earlier passage wins. It runs on the calling goroutine.
func (x *Index) Search(ctx context.Context, query Matrix, opts SearchOptions) ([]Result, error) {
	if err := query.Check(x.codebook.Width()); err != nil {
		return nil, fmt.Errorf("query: %w", err)
	}
	if query.Rows < 1 || query.Rows > MaxQueryRows {
		return nil, fmt.Errorf("query: %w: it has %d rows; use 1 to %d", ErrInvalid, query.Rows, MaxQueryRows)
	}
	if opts.K < 0 {
		return nil, fmt.Errorf("cannot return %d results", opts.K)
	}
	if opts.Only != nil && len(opts.Only) != len(x.parts) {
		return nil, fmt.Errorf("the filter has %d parts, and the index %d", len(opts.Only), len(x.parts))
	}
	if opts.K == 0 {
		opts.K = 10
	}
	s := x.scratch.Get().(*search)
	defer x.scratch.Put(s)
	s.set = x.codebook.kernel
	if opts.Kernel != "" {
		var err error
		if s.set, err = kernel.Named(opts.Kernel); err != nil {
			return nil, err
		}
	}

	s.trace, s.lapped = cmp.Or(opts.Trace, &s.unread), time.Now()
	scale := queryScale(query)
	s.scoreCentroids(query, scale)
	if err := s.narrow(ctx, opts); err != nil {
		return nil, err
	}
	top := best(s.candidates, opts.K)
	slices.Sort(top)
	results := make([]Result, len(top))
	for i, r := range top {
		results[i].Part, results[i].Passage = x.locate(r.id())
		results[i].Score = float32(2 * float64(r.score()) / (scale * storedUnit))
	}
	return results, nil
}

// queryScale is the largest factor at which every row fits the kernels. Rows
// share it, so their scores can be added as integers.
func queryScale(query Matrix) float64 {
	var longest, largest float64
	for i := range query.Rows {
		longest = max(longest, norm(query.Row(i)))
	}
	for _, v := range query.Data {
		if size := math.Abs(float64(v)); size > largest {
			largest = size
		}
	}
	if longest == 0 {
		return 1
	}
	return min(queryUnit/longest, math.MaxInt8/largest)
}
