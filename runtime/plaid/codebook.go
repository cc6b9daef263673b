package plaid

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"unirvqa.io/unirvqa/runtime/plaid/internal/kernel"
)

// Vectors are MinWidth to MaxWidth values wide, in steps of four.
const (
	MinWidth = 8
	MaxWidth = kernel.MaxWidth
)

// A unit vector is this long as integers. Rounding adds at most half the root
// of MaxWidth, which keeps both within the kernels' limits.
const (
	storedUnit = kernel.MaxStoredNorm - 8
	queryUnit  = kernel.MaxQueryNorm - 8
)

var (
	codebookMagic = [8]byte{'P', 'L', 'A', 'I', 'D', 'C', 'B', '1'}
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
)

// lloydMax gives the positive levels that quantize a standard normal variable
// with the least squared error. Each residual is scaled to fit them, so they
// suit later passages as well as those that the centroids were trained on.
var lloydMax = map[int][]float64{
	2: {0.4528, 1.5104},
	4: {0.1284, 0.3881, 0.6568, 0.9424, 1.2562, 1.6181, 2.0690, 2.7326},
}

// codebookHeader is followed by the centroids, padded to a whole tile, and by
// the CRC-32C of both.
type codebookHeader struct {
	Magic                  [8]byte
	Width, Bits, Centroids uint32
	// Spread is the root mean square to which a residual is scaled before its
	// values take the nearest of Levels.
	Spread     float32
	TrainedFor uint64
	Levels     [16]byte
}

// Codebook holds the centroids and residual levels that segments share.
type Codebook struct {
	header    codebookHeader
	centroids []byte
	checksum  uint32
	kernel    *kernel.Set
	assigner  Assigner
	cells     *cells
}

func checkShape(width, bits int) error {
	if width < MinWidth || width > MaxWidth || width%4 != 0 {
		return fmt.Errorf("%w: their width is %d; use a multiple of 4 from %d to %d", ErrInvalid, width, MinWidth, MaxWidth)
	}
	return CheckBits(bits)
}

// CheckBits refuses a size of residual values other than 2 or 4 bits.
func CheckBits(bits int) error {
	if lloydMax[bits] == nil {
		return fmt.Errorf("residuals take 2 or 4 bits, not %d", bits)
	}
	return nil
}

// newCodebook returns a codebook whose centroids are all zero.
func newCodebook(width, bits, centroids, trainedFor int) (*Codebook, error) {
	set, err := kernel.Default()
	if err != nil {
		return nil, err
	}
	positive := lloydMax[bits]
	spread := min(storedUnit/math.Sqrt(float64(width)), (kernel.Zero-1)/positive[len(positive)-1])
	c := &Codebook{
		header: codebookHeader{
			Magic: codebookMagic, Width: uint32(width), Bits: uint32(bits), Centroids: uint32(centroids),
			Spread: float32(spread), TrainedFor: uint64(trainedFor),
		},
		centroids: bytes.Repeat([]byte{kernel.Zero}, kernel.Padded(centroids)*width),
		kernel:    set,
	}
	for i, level := range positive {
		n := round(level*spread, kernel.Zero-1)
		c.header.Levels[len(positive)+i] = byte(kernel.Zero + n)
		c.header.Levels[len(positive)-1-i] = byte(kernel.Zero - n)
	}
	return c, nil
}

// Width is the number of values in a vector.
func (c *Codebook) Width() int { return int(c.header.Width) }

// Bits is the size of a residual's value.
func (c *Codebook) Bits() int { return int(c.header.Bits) }

// Centroids is the number of centroids.
func (c *Codebook) Centroids() int { return int(c.header.Centroids) }

// TrainedFor is the number of vectors that the codebook was sized for.
func (c *Codebook) TrainedFor() int { return int(c.header.TrainedFor) }

// extends says that c is other, or other with more centroids. What other has compressed then holds in c too.
func (c *Codebook) extends(other *Codebook) bool {
	return c == other || c.Width() == other.Width() && c.header.Levels == other.header.Levels &&
		c.Centroids() >= other.Centroids() && bytes.HasPrefix(c.centroids, other.centroids[:other.Centroids()*other.Width()])
}

func (c *Codebook) residualBytes() int { return c.Width() * c.Bits() / 8 }

func (c *Codebook) centroid(i int) []byte { return c.centroids[i*c.Width():][:c.Width()] }

// Bytes returns the codebook in the form that ParseCodebook reads.
func (c *Codebook) Bytes() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, c.header) // fails only for a type of no fixed size
	data = append(data, c.centroids...)
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// ParseCodebook checks data and returns a codebook that shares its memory.
func ParseCodebook(data []byte) (*Codebook, error) {
	c := &Codebook{cells: new(cells)}
	start, err := binary.Decode(data, binary.LittleEndian, &c.header)
	if err != nil || c.header.Magic != codebookMagic || checkShape(c.Width(), c.Bits()) != nil ||
		c.Centroids() < 1 || c.Centroids() > kernel.MaxCentroids {
		return nil, fmt.Errorf("%w: not a codebook of this version", ErrCorrupt)
	}
	end := start + kernel.Padded(c.Centroids())*c.Width()
	if len(data) != end+4 {
		return nil, fmt.Errorf("%w: the codebook has %d bytes, not %d", ErrCorrupt, len(data), end+4)
	}
	c.centroids, c.checksum = data[start:end], binary.LittleEndian.Uint32(data[end:])
	if crc32.Checksum(data[:end], castagnoli) != c.checksum {
		return nil, fmt.Errorf("%w: the codebook fails its checksum", ErrCorrupt)
	}
	if c.kernel, err = kernel.Default(); err != nil {
		return nil, err
	}
	return c, nil
}
