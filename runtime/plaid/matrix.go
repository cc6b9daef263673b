package plaid

import (
	"errors"
	"fmt"
)

// ErrInvalid marks vectors that cannot be indexed or searched for.
var ErrInvalid = errors.New("invalid vectors")

// Matrix holds the token vectors of one passage or query, row after row. Rows
// are expected to have unit length.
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
