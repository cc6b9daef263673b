package photo

import (
	"bytes"
	"encoding/binary"
)

// scan holds the bits of a JPEG's scan, from one restart marker to the next.
type scan struct {
	// data has no stuffed bytes. It is padded, so that a block that starts
	// before its end can be read with no check for that end.
	data    []byte
	at, end uint // in bits
	// marker ended the interval, and rest follows it.
	marker    byte
	rest      []byte
	intervals int
}

// A block has 64 codes at most, each with 15 more bits at most.
var blockPadding [64*4 + 8]byte

func (s *scan) nextInterval() bool {
	if s.intervals > 0 && s.marker != markerRestart+byte((s.intervals-1)%8) {
		return false
	}
	if s.intervals++; s.data == nil {
		s.data = make([]byte, 0, len(s.rest)+len(blockPadding))
	}
	for s.data, s.marker = s.data[:0], 0; s.marker == 0; {
		i := bytes.IndexByte(s.rest, 0xFF)
		if i < 0 || i+1 == len(s.rest) {
			return false
		}
		s.data, s.marker, s.rest = append(s.data, s.rest[:i+1]...), s.rest[i+1], s.rest[i+2:]
	}
	s.at, s.end = 0, 8*uint(len(s.data)-1)
	s.data = append(s.data, blockPadding[:]...)
	return true
}

// bitsAt returns 57 or more bits, from the top down.
func bitsAt(data []byte, at uint) uint64 {
	return binary.BigEndian.Uint64(data[at/8:at/8+8]) << (at % 8)
}

// extend reads a signed number of that size from the top of bits. One that starts with 0 is negative.
func extend(bits uint64, size uint) int {
	negative := ^int(int64(bits) >> 63)
	return int(bits>>1>>((63-size)&63)) + negative&(1-1<<(size&63))
}

const (
	maxCodeBits   = 16
	shortCodeBits = 10
)

// huffman maps the next bits to a code's length and symbol, or to 0 if they
// start no code. The short table has the common codes, and fits the CPU's cache.
type huffman struct {
	short [1 << shortCodeBits]uint16
	all   *[1 << maxCodeBits]uint16
}

// init takes the number of codes of each length, and then their symbols.
func (h *huffman) init(table []byte) bool {
	if table == nil {
		return false
	}
	h.all = new([1 << maxCodeBits]uint16)
	free, symbols := h.all[:], table[maxCodeBits:]
	for i, count := range table[:maxCodeBits] {
		length := i + 1
		span := 1 << (maxCodeBits - length)
		if int(count)*span > len(free) {
			return false
		}
		for j := range int(count) * span {
			free[j] = uint16(symbols[j/span])<<8 | uint16(length)
		}
		free, symbols = free[int(count)*span:], symbols[count:]
	}
	for i := range h.short {
		if code := h.all[i<<(maxCodeBits-shortCodeBits)]; code&0xFF <= shortCodeBits {
			h.short[i] = code
		}
	}
	return true
}

func (h *huffman) decode(bits uint64) (length, symbol uint) {
	code := h.short[bits>>(64-shortCodeBits)]
	if code == 0 {
		code = h.all[bits>>(64-maxCodeBits)]
	}
	return uint(code & 0xFF), uint(code >> 8)
}
