package machine

import "golang.org/x/sys/cpu"

// Each round is twelve multiplications that do not wait for each other.
func roundsVNNI(n int)
func roundsAVX2(n int)

func multiplyAdd(rounds int) (done int) {
	switch {
	case cpu.X86.HasAVX512VNNI:
		roundsVNNI(rounds)
		return rounds * 12 * 64
	case cpu.X86.HasAVX2:
		roundsAVX2(rounds)
		return rounds * 12 * 32
	}
	return 0
}
