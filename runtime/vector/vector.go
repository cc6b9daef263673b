// Package vector is plain arithmetic on float32 vectors, for work that is too
// small to need a kernel.
package vector

// Dot sums the products in order. b must be at least as long as a.
func Dot(a, b []float32) (sum float32) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}
