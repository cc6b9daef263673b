package main

import (
	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// eachRow hands body each token, and the vectors of its centroid's row of the table.
func (s isa) eachRow(body func(token op.Mem, row []op.Op)) {
	table, tokens, count := base("table"), base("tokens"), length("tokens")
	repeat("token", count, 1, func() {
		offset := build.GP64()
		build.MOVL(at(tokens, 0), offset.As32())
		build.ANDL(op.U32(centroidMask), offset.As32())
		build.SHLQ(op.U8(6), offset)
		var row []op.Op
		for i := range scoresBytes / s.bytes {
			row = append(row, op.Mem{Base: table, Index: offset, Scale: 1, Disp: i * s.bytes})
		}
		body(at(tokens, 0), row)
		build.ADDQ(op.U8(4), tokens)
	})
}

// overTokens stores in best the largest of what score gives for each token: an
// operand for each vector of its row.
func (s isa) overTokens(score func(token op.Mem, row []op.Op) []op.Op) {
	best := make([]reg.VecVirtual, scoresBytes/s.bytes)
	for i := range best {
		best[i] = s.splat(0x8000_8000)
	}
	s.eachRow(func(token op.Mem, row []op.Op) {
		for i, v := range score(token, row) {
			build.VPMAXSW(v, best[i], best[i])
		}
	})
	out := pointer("best")
	for i, v := range best {
		s.move(v, at(out, i*s.bytes))
	}
	end()
}

func (s isa) maxRows() {
	s.begin("maxRows", "best *Scores, table []Scores, tokens []Token")
	s.overTokens(func(_ op.Mem, row []op.Op) []op.Op { return row })
}

func (s isa) maxScaled() {
	s.begin("maxScaled", "best *Scores, table []Scores, tokens []Token, dots []Scores")
	dots := base("dots")
	centroidField, residualField := s.splat(0x00F0_00F0), s.splat(0xFF00_FF00)
	step := s.splat(centroidStep / 16 * 0x0001_0001)
	s.overTokens(func(token op.Mem, row []op.Op) []op.Op {
		centroidWeight, residualWeight := s.vector(), s.vector()
		build.VPBROADCASTW(token.Offset(2), residualWeight)
		s.and(centroidField, residualWeight, centroidWeight)
		build.VPMULLW(step, centroidWeight, centroidWeight)
		s.and(residualField, residualWeight, residualWeight)
		build.VPSRLW(op.U8(1), residualWeight, residualWeight)
		var sums []op.Op
		for i, centroid := range row {
			sum, residual := s.vector(), s.vector()
			build.VPMULHRSW(centroid, centroidWeight, sum)
			build.VPMULHRSW(at(dots, i*s.bytes), residualWeight, residual)
			build.VPADDSW(residual, sum, sum)
			sums = append(sums, sum)
		}
		build.ADDQ(op.U8(scoresBytes), dots)
		return sums
	})
}
