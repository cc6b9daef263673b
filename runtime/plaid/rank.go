package plaid

import "slices"

// ranked packs a score and an id so that a smaller value is better: a higher
// score, and then a lower id. Every stage therefore breaks ties alike.
type ranked uint64

func rank(score int32, id int) ranked {
	return ranked(uint32(score)^(1<<31-1))<<32 | ranked(uint32(id))
}

func (r ranked) score() int32 { return int32(uint32(r>>32) ^ (1<<31 - 1)) }

func (r ranked) id() int { return int(uint32(r)) }

// best moves the n best of distinct items to the front, in no order, and
// returns them. It is quickselect with a partition that does not branch.
func best(items []ranked, n int) []ranked {
	if n >= len(items) {
		return items
	}
	lo, hi := 0, len(items)
	for rounds := 0; lo < n && n < hi; rounds++ {
		part := items[lo:hi]
		if len(part) <= 4 || rounds > 64 {
			slices.Sort(part)
			break
		}
		a, b, c := part[0], part[len(part)/2], part[len(part)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below := 0
		for i, v := range part {
			part[i], part[below] = part[below], v
			below += oneIf(v < pivot)
		}
		if lo+below <= n {
			lo += below
		} else {
			hi = lo + below
		}
	}
	return items[:n]
}

// oneIf compiles to no branch, which matters where the outcome is a coin toss.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
