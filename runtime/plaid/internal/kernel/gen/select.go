package main

import (
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// keepLargest passes each row down the places of top, leaving the larger value in each.
func (s isa) keepLargest() {
	s.begin("keepLargest", "top []Scores, rows []Scores")
	top, places, rows, count := base("top"), length("top"), base("rows"), length("rows")
	repeat("row", count, 1, func() {
		falling := s.loadScores(rows)
		place, left := clone(top), clone(places)
		repeat("place", left, 1, func() {
			for i, held := range s.loadScores(place) {
				larger := s.vector()
				build.VPMAXSW(held, falling[i], larger)
				build.VPMINSW(held, falling[i], falling[i])
				s.move(larger, at(place, i*s.bytes))
			}
			build.ADDQ(op.U8(scoresBytes), place)
		})
		build.ADDQ(op.U8(scoresBytes), rows)
	})
	end()
}

func (s isa) loadScores(from reg.Register) []reg.VecVirtual {
	v := s.vectors(scoresBytes / s.bytes)
	for i := range v {
		s.move(at(from, i*s.bytes), v[i])
	}
	return v
}

// reaching writes a hit for every token, and moves on only from one that has a lane.
func (s isa) reaching() {
	s.beginWith("reaching", "hits []Hit, table []Scores, tokens []Token, floors *Scores, lanes uint32", "int")
	hits, floors := base("hits"), s.loadScores(pointer("floors"))
	lanes := build.Load(build.Param("lanes"), build.GP32())
	found, position := build.GP64(), build.GP32()
	build.XORQ(found, found)
	build.XORL(position, position)
	s.eachRow(func(_ op.Mem, row []op.Op) {
		mask := build.GP32()
		if s.wide() {
			below := build.K()
			build.VPCMPGTW(row[0], floors[0], below)
			build.KMOVD(below, mask)
		} else {
			below := s.vectors(2)
			for i, v := range below {
				build.VPCMPGTW(row[i], floors[i], v)
			}
			build.VPACKSSWB(below[1], below[0], below[0])
			build.VPERMQ(op.U8(0b11_01_10_00), below[0], below[0])
			build.VPMOVMSKB(below[0], mask)
		}
		build.NOTL(mask)
		build.ANDL(lanes, mask)
		hit := op.Mem{Base: hits, Index: found, Scale: 8}
		build.MOVL(position, hit)
		build.MOVL(mask, hit.Offset(4))
		build.INCL(position)
		build.NEGL(mask) // carries unless it is zero
		build.ADCQ(op.U8(0), found)
	})
	build.Store(found, build.ReturnIndex(0))
	end()
}

func prefetch() {
	isa{}.begin("prefetch", "data []byte")
	next, count := base("data"), length("data")
	repeat("line", count, cacheLine, func() {
		build.PREFETCHT0(at(next, 0))
		build.ADDQ(op.U8(cacheLine), next)
	})
	build.PREFETCHT0(op.Mem{Base: next, Index: count, Scale: 1, Disp: -1})
	build.RET()
}
