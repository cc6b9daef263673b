package main

import (
	"cmp"
	"fmt"
	"slices"
)

func ms(seconds float64) string { return fmt.Sprintf("%.2f ms", 1000*seconds) }

func rowsOf(size int) string { return fmt.Sprint((size+1)*shortRows, " rows") }

func (b *bench) describe(all []figures) {
	for _, f := range all {
		b.Note(f.name, "builds in %.1f s, takes %.1f bytes a token, opens and searches in %s", f.build, f.bytesToken, ms(f.open))
		for size, c := range f.curves {
			for _, p := range c {
				b.Note("  "+rowsOf(size)+", one thread", "%.3f in %s with %v", p.Recall, ms(p.Seconds), p.Setting)
			}
			if f.perSecond[size] > 0 {
				b.Note("  "+rowsOf(size)+", all cores", "%.0f a second", f.perSecond[size])
			}
		}
	}
}

// byDefault is the only point of ours that counts, since a user sets nothing.
func (f figures) byDefault(size int) *point {
	c := f.curves[size]
	return &c[slices.IndexFunc(c, func(p point) bool { return p.Setting == nil })]
}

// least returns the engine that has the least of a figure, among those that reach a recall.
func least(all []figures, size int, recall float64, figure func(figures) float64) figures {
	reaching := slices.DeleteFunc(slices.Clone(all), func(f figures) bool { return f.curves[size].highest().Recall < recall })
	return slices.MinFunc(reaching, func(a, b figures) int { return cmp.Compare(figure(a), figure(b)) })
}

// fastest returns the peer that reaches a recall soonest, and its time.
func fastest(peers []figures, size int, recall float64) (peer figures, seconds float64) {
	latency := func(f figures) float64 { return f.curves[size].at(recall).Seconds }
	peer = least(peers, size, recall, latency)
	return peer, latency(peer)
}

// levels are the two recalls at which engines are compared, and the peer that reaches the second.
func levels(peers []figures, size int) (usual, highest float64, top figures) {
	top = least(peers, size, 0, func(f figures) float64 { return -f.curves[size].highest().Recall })
	highest = top.curves[size].highest().Recall
	return min(usualRecall, highest), highest, top
}

func (b *bench) judge(four, two figures, others []figures) {
	// Fixed figures are set for the widest vectors, and those of size and opening for the large corpus.
	wide := b.width == fullWidth
	builder := least(others, 0, 0, func(f figures) float64 { return f.build })
	lossless := true
	for size := range four.curves {
		our, rows := four.byDefault(size), rowsOf(size)
		lossless = lossless && our.Recall >= builder.curves[size].highest().Recall
		usual, highest, top := levels(others, size)
		for _, level := range []float64{usual, highest} {
			peer, seconds := fastest(others, size, level)
			b.Check(fmt.Sprintf("%s, one thread, recall %.3f, against %s", rows, level, peer.name),
				fmt.Sprintf("%s: %.1f times as fast", ms(our.Seconds), seconds/our.Seconds), ms(seconds/4),
				our.Recall >= level && our.Seconds <= seconds/4)
		}
		peer := least(others, size, usual, func(f figures) float64 { return -f.perSecond[size] })
		ourRate, rate := four.perSecond[size], peer.perSecond[size]
		b.Check(fmt.Sprintf("%s, all cores, recall %.3f, against %s", rows, usual, peer.name),
			fmt.Sprintf("%.0f a second: %.1f times", ourRate, ourRate/rate), fmt.Sprintf("%.0f", 4*rate), our.Recall >= usual && ourRate >= 4*rate)
		recall := fmt.Sprintf("%.3f", our.Recall)
		b.Check(rows+", recall@10, against "+top.name, recall, fmt.Sprintf("above %.3f", highest), our.Recall > highest)
		if wide && b.corpus == "small" {
			b.Check(rows+", recall@10", recall, "0.96", our.Recall >= 0.96)
		}
	}
	b.Check("build, at no loss of recall, against "+builder.name, fmt.Sprintf("%.1f s: %.1f times as fast", four.build, builder.build/four.build),
		fmt.Sprintf("%.1f s", builder.build/10), lossless && four.build <= builder.build/10)
	if wide && b.corpus == "large" {
		b.Check("bytes a token at 4 bits", fmt.Sprintf("%.1f", four.bytesToken), "74", four.bytesToken <= 74)
		b.Check("bytes a token at 2 bits", fmt.Sprintf("%.1f", two.bytesToken), "42", two.bytesToken <= 42)
		b.Check("opening, and the first search", ms(four.open), "100 ms", four.open < 0.1)
	}
}
