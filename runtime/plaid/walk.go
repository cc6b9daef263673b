package plaid

import (
	"math/bits"
	"slices"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// step is a list to walk, and what it adds to the cells from the first of its part.
type step struct {
	postings []uint32
	first    int
	gain     uint32
}

// walk goes down each row's best lists. A passage's first hit adds how far that
// centroid is ahead of the first one not walked.
func (s *search) walk(probes int) {
	s.cells = resized(s.cells, s.total())
	clear(s.cells)
	var stamp uint32
	for i := range s.tables {
		s.tables[i].findBest(s.set, probes+1)
		s.steps = s.steps[:0]
		for _, top := range &s.tables[i].best {
			stamp = stamp%255 + 1
			for _, centroid := range top[:max(0, len(top)-1)] {
				gain := uint32(centroid.score()-top[len(top)-1].score()) >> 5 // MaxQueryRows of these fit 24 bits
				for p, part := range s.parts {
					if lists, c := part.Segment.lists, centroid.id(); c+1 < len(lists) { // its codebook may be an earlier one
						s.steps = append(s.steps, step{part.Segment.postings[lists[c]:lists[c+1]], s.firsts[p], gain<<8 + stamp})
					}
				}
			}
		}
		for j, step := range s.steps {
			if j+lookAhead < len(s.steps) {
				next := s.steps[j+lookAhead].postings
				kernel.Prefetch(next[:min(len(next), 64)]) // the hardware takes over from there
			}
			addOnce(s.cells[step.first:], step.postings, step.gain)
			s.trace.Walk.Bytes += 4 * len(step.postings)
		}
	}
}

// addOnce adds gain to the cells whose lowest byte is not yet that of gain.
func addOnce(cells, postings []uint32, gain uint32) {
	for _, p := range postings {
		cell := cells[p]
		raised := cell&^255 + gain
		if byte(cell) == byte(gain) {
			raised = cell
		}
		cells[p] = raised
	}
}

// takeBestWalked makes candidates of about the n best passages that are not deleted.
// A sample finds the cut.
func (s *search) takeBestWalked(n int) {
	for _, id := range s.deleted {
		s.cells[id] = 0
	}
	stride := max(1, n/128)
	s.spare = s.spare[:0]
	for id := 0; id < len(s.cells); id += stride {
		s.spare = append(s.spare, rank(int32(s.cells[id]>>8), id))
	}
	floor := uint32(max(1, slices.Max(best(s.spare, n/stride)).score())) << 8
	s.candidates = s.candidates[:0]
	for first := 0; first < len(s.cells); first += chunkSize {
		var ids [chunkSize]uint8
		cells, taken := s.cells[first:min(first+chunkSize, len(s.cells))], 0
		for i, cell := range cells {
			ids[uint8(taken)] = uint8(i)
			taken += oneIf(cell >= floor)
		}
		for _, i := range ids[:taken] {
			s.candidates = append(s.candidates, rank(int32(cells[i]>>8), first+int(i)))
		}
	}
	if len(s.candidates) < n/2 {
		s.takeAll()
		s.scoreByWalk()
	}
}

func (s *search) scoreByWalk() {
	for i, c := range s.candidates {
		s.candidates[i] = rank(int32(s.cells[c.id()]>>8), c.id())
	}
}

// order keeps the n best candidates, nearly in order: it is a counting sort.
func (s *search) order(n int) {
	const buckets = 2048
	top := slices.Min(s.candidates).score()
	shift := max(0, bits.Len32(uint32(top-slices.Max(s.candidates).score()))-bits.Len32(buckets-1))
	var next [buckets + 1]int32
	for _, c := range s.candidates {
		next[uint32(top-c.score())>>shift%buckets+1]++
	}
	for i := range buckets {
		next[i+1] += next[i]
	}
	s.spare = resized(s.spare, len(s.candidates))
	for _, c := range s.candidates {
		bucket := uint32(top-c.score()) >> shift % buckets
		s.spare[next[bucket]] = c
		next[bucket]++
	}
	s.candidates, s.spare = s.spare[:min(n, len(s.spare))], s.candidates
}
