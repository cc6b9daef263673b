// Command gen writes package kernel's amd64 and arm64 assembly. The portable
// twins in that package say what each routine computes.
package main

import (
	"log"
	"strings"

	"github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat package kernel's constants: it cannot be imported before its
// assembly exists.
const (
	scoresBytes  = 64
	centroidMask = 1<<20 - 1
	centroidStep = 1088
)

const cacheLine = 64

// isa is an instruction set, told apart by the size of its vectors.
type isa struct {
	suffix string
	bytes  int
}

func main() {
	for _, s := range []isa{{"AVX2", 32}, {"AVX512", 64}} {
		s.dots()
		s.unpack("unpack2", 2)
		s.unpack("unpack4", 4)
		s.maxRows()
		s.maxScaled()
		s.keepLargest()
		s.reaching()
	}
	prefetch()
	build.Generate()
	if err := writeNEON(); err != nil {
		log.Fatal(err)
	}
}

func (s isa) wide() bool { return s.bytes == 64 }

func (s isa) vector() reg.VecVirtual {
	if s.wide() {
		return build.ZMM()
	}
	return build.YMM()
}

func (s isa) vectors(n int) []reg.VecVirtual {
	v := make([]reg.VecVirtual, n)
	for i := range v {
		v[i] = s.vector()
	}
	return v
}

// pick returns the form of an instruction for this set.
func (s isa) pick(avx2, avx512 func(...op.Op)) func(...op.Op) {
	if s.wide() {
		return avx512
	}
	return avx2
}

func (s isa) move(from, to op.Op) {
	s.pick(func(o ...op.Op) { build.VMOVDQU(o[0], o[1]) }, build.VMOVDQU64)(from, to)
}

func (s isa) and(a, b, to op.Op) {
	s.pick(func(o ...op.Op) { build.VPAND(o[0], o[1], o[2]) }, build.VPANDD)(a, b, to)
}

func (s isa) or(a, b, to op.Op) {
	s.pick(func(o ...op.Op) { build.VPOR(o[0], o[1], o[2]) }, build.VPORD)(a, b, to)
}

func (s isa) zeroed(n int) []reg.VecVirtual {
	v := s.vectors(n)
	for _, r := range v {
		s.pick(func(o ...op.Op) { build.VPXOR(o[0], o[1], o[2]) }, build.VPXORD)(r, r, r)
	}
	return v
}

// splat returns a vector that repeats a 32-bit pattern.
func (s isa) splat(pattern uint32) reg.VecVirtual {
	g, v := build.GP32(), s.vector()
	build.MOVL(op.U32(pattern), g)
	build.VMOVD(g, v.AsX())
	build.VPBROADCASTD(v.AsX(), v)
	return v
}

// begin starts a function. Its parameters may use package kernel's aliases.
func (s isa) begin(name, parameters string) { s.beginWith(name, parameters, "") }

func (s isa) beginWith(name, parameters, result string) {
	aliases := strings.NewReplacer("Scores", "[32]int16", "Token", "uint32", "Hit", "struct{ Token, Lanes uint32 }")
	build.TEXT(name+s.suffix, build.NOSPLIT, "func("+aliases.Replace(parameters)+") "+result)
	build.Pragma("noescape")
}

func end() {
	build.VZEROUPPER()
	build.RET()
}

func base(name string) reg.Register    { return build.Load(build.Param(name).Base(), build.GP64()) }
func length(name string) reg.Register  { return build.Load(build.Param(name).Len(), build.GP64()) }
func pointer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func at(r reg.Register, offset int) op.Mem { return op.Mem{Base: r, Disp: offset} }

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

// repeat runs body at least once, taking step from count until none is left.
func repeat(label string, count reg.Register, step int, body func()) {
	build.Label(label)
	body()
	build.SUBQ(op.U32(step), count)
	build.JG(op.LabelRef(label))
}
