package kernel

import "golang.org/x/sys/cpu"

var (
	avx512 = Set{"avx512", 64, sumAVX512, multiplyAVX512}
	avx2   = Set{"avx2", 16, sumAVX2, multiplyAVX2}
)

func accelerated() (sets []*Set) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		sets = append(sets, &avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, &avx2)
	}
	return sets
}
