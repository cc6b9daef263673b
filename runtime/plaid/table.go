package plaid

import (
	"math"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// groupSize is the number of consecutive centroids that share a maximum. A
// row's best centroids lie in its best groups, so few others are looked at.
const groupSize = 32

// wholeGroup names each row of a group once.
var wholeGroup = func() (tokens [groupSize]kernel.Token) {
	for i := range tokens {
		tokens[i] = kernel.Token(i)
	}
	return tokens
}()

// table holds the scores of every centroid for one block of rows.
type table struct {
	block  kernel.Block
	rows   int
	scores []kernel.Scores
	groups []kernel.Scores
}

// resized returns a slice of length n, in s's memory if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (t *table) reset(width int) {
	t.block.Reset(width)
	t.rows = 0
}

// appendRounded appends a row, scaled, as the kernels take it.
func appendRounded[T int8 | float32](to []T, row []float32, scale float64) []T {
	for _, v := range row {
		to = append(to, T(round(float64(v)*scale, math.MaxInt8)))
	}
	return to
}

// addRow scales a row and adds it to the block.
func (t *table) addRow(row []float32, scale float64) {
	var values [MaxWidth]int8
	t.addRounded(appendRounded(values[:0], row, scale))
}

func (t *table) addRounded(values []int8) {
	t.block.SetRow(t.rows, values)
	t.rows++
}

// fill scores the centroids, a few groups at a time while they are in cache.
func (t *table) fill(c *Codebook, set *kernel.Set) {
	const chunk = 8 * groupSize
	n := c.Centroids()
	t.scores = resized(t.scores, kernel.Padded(n))[:n]
	t.groups = resized(t.groups, (n+groupSize-1)/groupSize)
	for first := 0; first < n; first += chunk {
		end := min(first+chunk, n)
		set.Dots(t.scores[first:], c.centroids[first*c.Width():], end-first, &t.block)
		for g := first; g < end; g += groupSize {
			set.MaxRows(&t.groups[g/groupSize], t.scores[g:], wholeGroup[:min(groupSize, end-g)])
		}
	}
}

func (t *table) group(g int) []kernel.Scores {
	return t.scores[g*groupSize : min((g+1)*groupSize, len(t.scores))]
}

// nearest returns a row's best centroid.
func (t *table) nearest(row int) ranked {
	g, top := argmax(t.groups, row)
	i, _ := argmax(t.group(g), row)
	return rank(int32(top), g*groupSize+i)
}

func argmax(scores []kernel.Scores, row int) (at int, top int16) {
	top = scores[0][row]
	for i := range scores {
		if s := scores[i][row]; s > top {
			at, top = i, s
		}
	}
	return at, top
}
