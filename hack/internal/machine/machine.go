// Package machine measures what one core can do at best.
package machine

import (
	"bytes"
	"time"
)

// Limits are for one core and one second.
type Limits struct {
	// MultiplyAdds are of bytes, in registers. They are zero unless the CPU has AVX2.
	MultiplyAdds float64
	// Bandwidth is the bytes read from memory, past all caches.
	Bandwidth float64
}

// Measure takes about half a second.
func Measure() Limits {
	data := bytes.Repeat([]byte{1}, 512<<20)
	return Limits{
		MultiplyAdds: bestRate(func() int { return multiplyAdd(2_000_000) }),
		Bandwidth:    bestRate(func() int { return bytes.Count(data, data[:1]) }),
	}
}

func bestRate(work func() (done int)) (rate float64) {
	for range 10 {
		start := time.Now()
		done := work()
		rate = max(rate, float64(done)/time.Since(start).Seconds())
	}
	return rate
}
