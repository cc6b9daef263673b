// Command gen writes package kernel's amd64 and arm64 assembly. The portable
// twins in that package say what each routine computes.
package main

import (
	"log"
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat package kernel's constants: it cannot be imported before its
// assembly exists.
const (
	block = 64
	tile  = 6
)

const sliceBytes = 24

// isa is an instruction set. A panel is as wide as leaves a tile's sums in registers.
type isa struct {
	suffix       string
	lanes, panel int
	vector       func() reg.VecVirtual
}

func main() {
	for _, s := range []isa{{"AVX2", 8, 16, build.YMM}, {"AVX512", 16, 64, build.ZMM}} {
		s.sum()
		s.multiply()
	}
	build.Generate()
	if err := writeNEON(); err != nil {
		log.Fatal(err)
	}
}

// load returns the vectors of some values in memory.
func (s isa) load(from reg.Register, values int) (v []reg.VecVirtual) {
	for at := 0; at < values; at += s.lanes {
		v = append(v, s.vector())
		build.VMOVUPS(op.Mem{Base: from, Disp: 4 * at}, v[len(v)-1])
	}
	return v
}

func (s isa) store(v []reg.VecVirtual, to reg.Register) {
	for i, r := range v {
		build.VMOVUPS(r, op.Mem{Base: to, Disp: 4 * s.lanes * i})
	}
}

func base(name string) reg.Register   { return build.Load(build.Param(name).Base(), build.GP64()) }
func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }
func word(name string) reg.Register   { return build.Load(build.Param(name), build.GP64()) }

func (s isa) sum() {
	build.TEXT("sum"+s.suffix, build.NOSPLIT, "func(out, table []float32, rows []int32, stride int, scale float32)")
	build.Pragma("noescape")
	table, rows, left, stride := base("table"), base("rows"), length("rows"), word("stride")
	scale, row := s.vector(), build.GP64()
	build.VBROADCASTSS(build.Load(build.Param("scale"), build.XMM()), scale)
	sums := make([]reg.VecVirtual, block/s.lanes)
	for i := range sums {
		sums[i] = s.vector()
		build.VXORPS(sums[i], sums[i], sums[i])
	}
	build.Label("row")
	build.MOVLQSX(op.Mem{Base: rows}, row)
	build.IMULQ(stride, row)
	for i, sum := range sums {
		build.VFMADD231PS(op.Mem{Base: table, Index: row, Scale: 4, Disp: 4 * s.lanes * i}, scale, sum)
	}
	build.ADDQ(op.U8(4), rows)
	build.DECQ(left)
	build.JG(op.LabelRef("row"))
	s.store(sums, base("out"))
	build.VZEROUPPER()
	build.RET()
}

func (s isa) multiply() {
	build.TEXT("multiply"+s.suffix, build.NOSPLIT, "func(out, in *[6][]float32, weights []float32, column int)")
	build.Pragma("noescape")
	out, in, column := word("out"), word("in"), word("column")
	weights, depth, step := base("weights"), length("weights"), build.GP64()
	build.SHRQ(op.U8(bits.TrailingZeros(uint(s.panel))), depth)
	build.XORQ(step, step)
	row := func(rows reg.Register, i int) reg.Register {
		r := build.GP64()
		build.MOVQ(op.Mem{Base: rows, Disp: sliceBytes * i}, r)
		return r
	}
	target := func(i int) reg.Register {
		r := row(out, i)
		build.LEAQ(op.Mem{Base: r, Index: column, Scale: 4}, r)
		return r
	}
	var sums [tile][]reg.VecVirtual
	var inputs [tile]reg.Register
	for i := range tile {
		sums[i], inputs[i] = s.load(target(i), s.panel), row(in, i)
	}
	build.Label("step")
	panel, x := s.load(weights, s.panel), s.vector()
	for i := range tile {
		build.VBROADCASTSS(op.Mem{Base: inputs[i], Index: step, Scale: 4}, x)
		for j, w := range panel {
			build.VFMADD231PS(w, x, sums[i][j])
		}
	}
	build.ADDQ(op.U32(4*s.panel), weights)
	build.INCQ(step)
	build.CMPQ(step, depth)
	build.JL(op.LabelRef("step"))
	for i := range tile {
		s.store(sums[i], target(i))
	}
	build.VZEROUPPER()
	build.RET()
}
