package kernel

const portablePanel = 4

var portable = Set{"portable", portablePanel, sumPortable, multiplyPortable}

func sumPortable(out, table []float32, rows []int32, stride int, scale float32) {
	clear(out)
	for _, row := range rows {
		for i, x := range table[int(row)*stride:][:len(out)] {
			out[i] += scale * x
		}
	}
}

func multiplyPortable(out, in *[Tile][]float32, weights []float32, column int) {
	for row := range Tile {
		sums := out[row][column:][:portablePanel]
		a, b, c, d := sums[0], sums[1], sums[2], sums[3]
		for i, x := range in[row][:len(weights)/portablePanel] {
			w := weights[i*portablePanel:][:portablePanel]
			a, b, c, d = a+x*w[0], b+x*w[1], c+x*w[2], d+x*w[3]
		}
		sums[0], sums[1], sums[2], sums[3] = a, b, c, d
	}
}
