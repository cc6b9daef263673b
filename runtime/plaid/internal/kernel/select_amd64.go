package kernel

import "golang.org/x/sys/cpu"

var (
	avx512 = Set{"avx512-vnni", dotsAVX512, unpack2AVX512, unpack4AVX512, maxRowsAVX512, maxScaledAVX512, keepLargestAVX512, reachingAVX512}
	avx2   = Set{"avx2", dotsAVX2, unpack2AVX2, unpack4AVX2, maxRowsAVX2, maxScaledAVX2, keepLargestAVX2, reachingAVX2}
)

func accelerated() []*Set {
	var sets []*Set
	if x := cpu.X86; x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VNNI {
		sets = append(sets, &avx512)
	}
	if cpu.X86.HasAVX2 {
		sets = append(sets, &avx2)
	}
	return sets
}
