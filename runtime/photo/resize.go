package photo

import "math"

// A pixel's three channels are filtered by one multiplication, in lanes of a
// uint64. A lane holds the weights' fraction, eight bits of level, and one more
// for the filter's overshoot. Sums start at undershoot, so that none is negative.
const (
	laneBits   = 21
	weightBits = 12
	undershoot = 128
	eachLane   = 1 | 1<<laneBits | 1<<(2*laneBits)
)

// resize filters across and then down, and rounds to bytes after each, as Pillow does.
func (r raster) resize(width, height int) raster {
	if width == r.width && height == r.height {
		return r
	}
	return r.filterAndTranspose(width).filterAndTranspose(height)
}

// filterAndTranspose resizes each row to size pixels, and makes it a column of the result.
func (r raster) filterAndTranspose(size int) raster {
	out, windows := newRaster(r.height, size), bicubicWindows(r.width, size)
	inBands(r.height, r.width, func(from, to int) {
		packed := make([]uint64, r.width)
		for y := from; y < to; y++ {
			pack(packed, r.row(y))
			for x, w := range windows {
				sum := dot(w.weights, packed[w.first:]) + eachLane*(undershoot<<weightBits+1<<(weightBits-1))
				p := out.pix[3*(x*out.width+y):][:3]
				p[0], p[1], p[2] = unpack(sum), unpack(sum>>laneBits), unpack(sum>>(2*laneBits))
			}
		}
	})
	return out
}

func pack(packed []uint64, rgb []uint8) {
	for x := range packed {
		p := rgb[3*x : 3*x+3 : 3*x+3]
		packed[x] = uint64(p[0]) | uint64(p[1])<<laneBits | uint64(p[2])<<(2*laneBits)
	}
}

func unpack(lane uint64) uint8 {
	return clamp(int32(lane&(1<<laneBits-1)>>weightBits) - undershoot)
}

// dot is kept out of its caller, whose many variables would push the loop's out of registers.
//
//go:noinline
func dot(weights, pixels []uint64) (sum uint64) {
	pixels = pixels[:len(weights)]
	for i, weight := range weights {
		sum += weight * pixels[i]
	}
	return sum
}

// window holds the weights, in two's complement, of the pixels that make one of the result.
type window struct {
	first   int
	weights []uint64
}

// bicubicWindows widens the filter when it shrinks, so that every pixel counts.
func bicubicWindows(from, to int) []window {
	scale := float64(from) / float64(to)
	stretch := max(scale, 1)
	windows := make([]window, to)
	var running []float64
	for i := range windows {
		center := (float64(i) + 0.5) * scale
		first, end := max(int(center-2*stretch+0.5), 0), min(int(center+2*stretch+0.5), from)
		total := 0.0
		running = running[:0]
		for x := first; x < end; x++ {
			total += bicubic((float64(x) + 0.5 - center) / stretch)
			running = append(running, total)
		}
		// Rounding the running sum keeps the total exact, however many weights there are.
		weights, given := make([]uint64, len(running)), int64(0)
		for j, sum := range running {
			due := int64(math.Round(sum / total * (1 << weightBits)))
			weights[j], given = uint64(due-given), due
		}
		windows[i] = window{first, weights}
	}
	return windows
}

// bicubic is the Catmull-Rom kernel.
func bicubic(x float64) float64 {
	switch x = math.Abs(x); {
	case x < 1:
		return (1.5*x-2.5)*x*x + 1
	case x < 2:
		return ((-0.5*x+2.5)*x-4)*x + 2
	}
	return 0
}
