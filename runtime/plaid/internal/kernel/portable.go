package kernel

import "math"

// MaxWidth is the widest vector that the kernels take.
const MaxWidth = 256

var portable = Set{
	Name:        "portable",
	dots:        dotsPortable,
	unpack2:     func(out, packed []byte, levels *[16]byte) { unpackPortable(out, packed, levels, 2) },
	unpack4:     func(out, packed []byte, levels *[16]byte) { unpackPortable(out, packed, levels, 4) },
	maxRows:     maxRowsPortable,
	maxScaled:   maxScaledPortable,
	keepLargest: keepLargestPortable,
	reaching:    reachingPortable,
}

// dotsPortable keeps four rows in one 64-bit word, so a multiplication does the
// work of four. Carries between them cancel, since each result fits 16 bits.
func dotsPortable(out []Scores, vectors []byte, query []int8, _ *Scores) {
	const positive = 0x8000_8000_8000_8000
	width := len(query) / Lanes
	var columns [MaxWidth][4]uint64
	for first := 0; first < Lanes; first += 16 {
		for c := range width {
			columns[c] = [4]uint64{}
			for r := range 16 {
				columns[c][r/4] += uint64(query[c/4*4*Lanes+(first+r)*4+c%4]) << (r % 4 * 16)
			}
		}
		for i := range out {
			var s0, s1, s2, s3 uint64 = positive, positive, positive, positive
			for c, b := range vectors[i*width:][:width] {
				v, q := uint64(b)-Zero, &columns[uint8(c)]
				s0, s1, s2, s3 = s0+v*q[0], s1+v*q[1], s2+v*q[2], s3+v*q[3]
			}
			for w, s := range [4]uint64{s0, s1, s2, s3} {
				s ^= positive
				*(*[4]int16)(out[i][first+4*w:]) = [4]int16{int16(s), int16(s >> 16), int16(s >> 32), int16(s >> 48)}
			}
		}
	}
}

func unpackPortable(out, packed []byte, levels *[16]byte, bits int) {
	out = out[:len(packed)*8/bits]
	for i := range out {
		at := uint(i * bits)
		out[i] = levels[packed[at/8]>>(at%8)&(1<<bits-1)&15]
	}
}

func maxRowsPortable(best *Scores, table []Scores, tokens []Token) {
	*best = table[Centroid(tokens[0])]
	for _, t := range tokens[1:] {
		for r, s := range &table[Centroid(t)] {
			best[r] = max(best[r], s)
		}
	}
}

func maxScaledPortable(best *Scores, table []Scores, tokens []Token, dots []Scores) {
	for r := range best {
		best[r] = math.MinInt16
	}
	for i, t := range tokens {
		a, b := Weights(t)
		for r, s := range &table[Centroid(t)] {
			sum := (int32(s)*a+1<<14)>>15 + (int32(dots[i][r])*b+1<<14)>>15
			best[r] = int16(max(int32(best[r]), min(sum, math.MaxInt16)))
		}
	}
}

func keepLargestPortable(top, rows []Scores) {
	for i := range rows {
		for r, v := range &rows[i] {
			at := len(top)
			for ; at > 0 && top[at-1][r] < v; at-- {
				if at < len(top) {
					top[at][r] = top[at-1][r]
				}
			}
			if at < len(top) {
				top[at][r] = v
			}
		}
	}
}

func reachingPortable(hits []Hit, table []Scores, tokens []Token, floors *Scores, lanes uint32) (found int) {
	for i, t := range tokens {
		var below uint32
		for r, s := range &table[Centroid(t)] {
			below |= uint32(int32(s)-int32(floors[r])) >> 31 << r
		}
		if reached := lanes &^ below; reached != 0 {
			hits[found] = Hit{uint32(i), reached}
			found++
		}
	}
	return found
}
