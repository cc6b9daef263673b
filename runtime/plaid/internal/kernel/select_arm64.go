package kernel

import "golang.org/x/sys/cpu"

var neon = Set{"neon", dotsNEON, unpack2NEON, unpack4NEON, maxRowsNEON, maxScaledNEON, keepLargestNEON, reachingNEON}

func accelerated() []*Set {
	if !cpu.ARM64.HasASIMDDP { // SDOT
		return nil
	}
	return []*Set{&neon}
}
