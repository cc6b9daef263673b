package plaid

import (
	"fmt"
	"math"
)

// Matrix holds the token vectors of one passage or query, row after row. A
// passage's rows are scaled to unit length, and zero rows stay zero.
type Matrix struct {
	Rows, Width int
	Data        []float32
}

// Row returns row i, sharing the matrix's memory.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Width : (i+1)*m.Width] }

// Check refuses a matrix of another width, or one that holds NaN or Inf. A
// matrix with no rows is valid at any width.
func (m Matrix) Check(width int) error {
	if m.Rows < 0 || len(m.Data) != m.Rows*m.Width {
		return fmt.Errorf("%w: %d values do not make %d rows of width %d", ErrInvalid, len(m.Data), m.Rows, m.Width)
	}
	if m.Rows > 0 && m.Width != width {
		return fmt.Errorf("%w: their width is %d, and the index's is %d", ErrInvalid, m.Width, width)
	}
	for i, v := range m.Data {
		if v-v != 0 {
			return fmt.Errorf("%w: row %d holds %v", ErrInvalid, i/width, v)
		}
	}
	return nil
}

// norm takes a multiple of four values. Squares in float32 are much the faster,
// and serve unless they leave its range.
func norm(v []float32) float64 {
	if square := squares[float32](v); square > 1e-30 && square < 1e30 {
		return math.Sqrt(float64(square))
	}
	return math.Sqrt(squares[float64](v))
}

func squares[T float32 | float64](v []float32) T {
	var a, b, c, d T
	for ; len(v) >= 4; v = v[4:] {
		a, b, c, d = a+T(v[0])*T(v[0]), b+T(v[1])*T(v[1]), c+T(v[2])*T(v[2]), d+T(v[3])*T(v[3])
	}
	return a + b + c + d
}

// scaleTo returns the factor that gives v that length, or 0 if v is zero.
func scaleTo(v []float32, length float64) float64 {
	if n := norm(v); n > 0 {
		return length / n
	}
	return 0
}

// round returns the integer nearest to x that lies within -limit to limit.
func round(x float64, limit int) int { return max(-limit, min(limit, int(math.RoundToEven(x)))) }

// roundRow scales a row to the integers that the kernels take.
func roundRow(to []int8, row []float32, scale float64) {
	for d, v := range row {
		to[d] = int8(round(float64(v)*scale, math.MaxInt8))
	}
}

func appendAs[T int8 | int32](to []float32, values []T) []float32 {
	for _, v := range values {
		to = append(to, float32(v))
	}
	return to
}
