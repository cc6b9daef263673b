package kernel

var neon = Set{"neon", 16, sumNEON, multiplyNEON}

func accelerated() []*Set { return []*Set{&neon} }

//go:noescape
func sumNEON(out, table []float32, rows []int32, stride int, scale float32)

//go:noescape
func multiplyNEON(out, in *[Tile][]float32, weights []float32, column int)
