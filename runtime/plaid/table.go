package plaid

import (
	"math"
	"math/bits"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// groupSize is the number of consecutive centroids that share a maximum. A
// row's best centroids lie in its best groups, so few others are looked at.
const groupSize = 32

// chunkSize centroids are worked on together, while they are in the cache.
const chunkSize = 8 * groupSize

// inOrder names each row of a chunk once.
var inOrder = func() (tokens [chunkSize]kernel.Token) {
	for i := range tokens {
		tokens[i] = kernel.Token(i)
	}
	return tokens
}()

// table holds the scores of every centroid for one block of rows.
type table struct {
	block       kernel.Block
	width, rows int
	values      [MaxWidth]int8
	lanes       uint32 // a bit for each row that is not zero
	scores      []kernel.Scores
	groups      []kernel.Scores

	best      [kernel.Lanes][]ranked
	largest   []kernel.Scores
	groupHits [chunkSize]kernel.Hit
	hits      [groupSize]kernel.Hit
}

// resized returns a slice of length n, in s's memory if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (t *table) reset(width int) {
	t.block.Reset(width)
	t.width, t.rows, t.lanes = width, 0, 0
}

// addRows adds rows from first to end of a source.
func (t *table) addRows(from rowSource, first, end int) {
	for i := first; i < end; i++ {
		from(t.values[:t.width], i)
		t.addRow(t.values[:t.width])
	}
}

func (t *table) addRow(values []int8) {
	t.block.SetRow(t.rows, values)
	t.lanes |= uint32(oneIf(slices.ContainsFunc(values, func(v int8) bool { return v != 0 }))) << t.rows
	t.rows++
}

// fill scores the centroids.
func (t *table) fill(c *Codebook, set *kernel.Set) {
	n := c.Centroids()
	t.scores = resized(t.scores, kernel.Padded(n))[:n]
	t.groups = resized(t.groups, (n+groupSize-1)/groupSize)
	for first := 0; first < n; first += chunkSize {
		end := min(first+chunkSize, n)
		set.Dots(t.scores[first:], c.centroids[first*c.Width():], end-first, &t.block)
		for g := first; g < end; g += groupSize {
			set.MaxRows(&t.groups[g/groupSize], t.scores[g:], inOrder[:min(groupSize, end-g)])
		}
	}
}

var leastScores = kernel.Scores(slices.Repeat([]int16{math.MinInt16}, kernel.Lanes))

// findBest lists each row's n best centroids in t.best, best first. The nth best
// of a row's groups is a floor that few other centroids reach. A zero row has none.
func (t *table) findBest(set *kernel.Set, n int) {
	t.largest = resized(t.largest, n)
	for i := range t.largest {
		t.largest[i] = leastScores
	}
	set.KeepLargest(t.largest, t.groups)
	for row := range t.best {
		t.best[row] = t.best[row][:0]
	}
	for first := 0; first < len(t.groups); first += chunkSize {
		groups := t.groups[first:min(first+chunkSize, len(t.groups))]
		for _, g := range set.Reaching(t.groupHits[:], groups, inOrder[:len(groups)], &t.largest[n-1], t.lanes) {
			t.takeReaching(set, (first+int(g.Token))*groupSize, &t.largest[n-1])
		}
	}
	for row, found := range &t.best {
		if len(found) > 2*n {
			found = best(found, n)
		}
		slices.Sort(found)
		t.best[row] = found[:min(n, len(found))]
	}
}

// takeReaching adds the centroids of the group at first to the rows whose floor they reach.
func (t *table) takeReaching(set *kernel.Set, first int, floors *kernel.Scores) {
	scores := t.scores[first:min(first+groupSize, len(t.scores))]
	for _, hit := range set.Reaching(t.hits[:], scores, inOrder[:len(scores)], floors, t.lanes) {
		for lanes := hit.Lanes; lanes != 0; lanes &= lanes - 1 {
			row := bits.TrailingZeros32(lanes) % kernel.Lanes
			t.best[row] = append(t.best[row], rank(int32(scores[hit.Token][row]), first+int(hit.Token)))
		}
	}
}
