package main

import (
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stepBytes is the size of four columns of a query block.
const stepBytes = 128

// dots multiplies a tile of vectors by the query block, four columns a step.
// The tile is as large as the registers allow.
func (s isa) dots() {
	s.begin("dots", "out []Scores, vectors []byte, query []int8, bias *Scores")
	tile, parts := 2, stepBytes/s.bytes
	if s.wide() {
		tile = 8
	}
	out, count, vectors := base("out"), length("out"), base("vectors")
	query, width, bias := base("query"), length("query"), pointer("bias")
	build.SHRQ(op.U8(5), width)
	width3 := build.GP64()
	build.LEAQ(op.Mem{Base: width, Index: width, Scale: 2}, width3)

	repeat("tile", count, tile, func() {
		sums := s.zeroed(tile * parts)
		q, columns := clone(query), clone(width)
		quads := []reg.Register{clone(vectors)} // each addresses four vectors
		if tile > 4 {
			quads = append(quads, build.GP64())
			build.LEAQ(op.Mem{Base: vectors, Index: width, Scale: 4}, quads[1])
		}
		repeat("step", columns, 4, func() {
			rows := s.vectors(parts)
			for p, r := range rows {
				s.move(at(q, p*s.bytes), r)
			}
			for t := range tile {
				b, v := quads[t/4], s.vector()
				build.VPBROADCASTD([]op.Mem{
					{Base: b}, {Base: b, Index: width, Scale: 1}, {Base: b, Index: width, Scale: 2}, {Base: b, Index: width3, Scale: 1},
				}[t%4], v)
				for p, r := range rows {
					s.multiplyAdd(r, v, sums[t*parts+p])
				}
			}
			build.ADDQ(op.U32(stepBytes), q)
			for _, b := range quads {
				build.ADDQ(op.U8(4), b)
			}
		})
		for i := 0; i < len(sums); i += 2 {
			s.narrow(sums[i], sums[i+1])
			build.VPADDW(at(bias, i/2*s.bytes%scoresBytes), sums[i], sums[i])
			s.move(sums[i], at(out, i/2*s.bytes))
		}
		build.ADDQ(op.U32(tile*scoresBytes), out)
		build.LEAQ(op.Mem{Base: vectors, Index: width, Scale: uint8(tile)}, vectors)
	})
	end()
}

// multiplyAdd leaves a row's sum in 32 bits with VNNI, and else in two halves of 16.
func (s isa) multiplyAdd(signed, unsigned, sum reg.VecVirtual) {
	if s.wide() {
		build.VPDPBUSD(signed, unsigned, sum)
		return
	}
	product := s.vector()
	build.VPMADDUBSW(signed, unsigned, product)
	build.VPADDW(product, sum, sum)
}

// narrow leaves the sums of a and then of b in a, as 16-bit values.
func (s isa) narrow(a, b reg.VecVirtual) {
	if s.wide() {
		build.VPMOVDW(a, a.AsY())
		build.VPMOVDW(b, b.AsY())
		build.VINSERTI64X4(op.U8(1), b.AsY(), a, a)
		return
	}
	build.VPHADDW(b, a, a)
	build.VPERMQ(op.U8(0b11_01_10_00), a, a)
}

// unpack spreads packed fields to a byte each, and looks up their levels.
func (s isa) unpack(name string, bits int) {
	s.begin(name, "out, packed []byte, levels *[16]byte")
	out, packed, count := base("out"), base("packed"), length("packed")
	levels := s.vector()
	s.pick(func(o ...op.Op) { build.VBROADCASTI128(o[0], o[1]) }, build.VBROADCASTI32X4)(at(pointer("levels"), 0), levels)
	mask := s.splat(0x01010101 * (1<<bits - 1))
	step := s.bytes * bits / 8
	repeat("next", count, step, func() {
		v, shifted := s.vector(), s.vector()
		shifts := []op.U8{4}
		if bits == 4 {
			build.VPMOVZXBW(at(packed, 0), v)
		} else {
			build.VPMOVZXBD(at(packed, 0), v)
			shifts = []op.U8{12, 6}
		}
		for _, n := range shifts {
			build.VPSLLD(n, v, shifted)
			s.or(shifted, v, v)
		}
		s.and(mask, v, v)
		build.VPSHUFB(v, levels, v)
		s.move(v, at(out, 0))
		build.ADDQ(op.U8(step), packed)
		build.ADDQ(op.U8(s.bytes), out)
	})
	end()
}
