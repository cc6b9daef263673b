package photo

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/kovidgoyal/imaging/jpeg"
)

// quarterFrom is the shorter side from which a JPEG is decoded at a quarter of
// its size. That leaves an encoder of 384 pixels half as many again as it takes.
const quarterFrom = 6 * 384

// quarterJPEG gives the mean of each 4 x 4 pixels, straight from the file's
// coefficients. It reads what cameras write: YCbCr in one sequential scan. For
// any other or damaged file it returns nil, and the general decoder has the word.
// Names and sections are those of ITU-T T.81.
func quarterJPEG(data []byte) image.Image {
	config, err := jpeg.DecodeConfig(bytes.NewReader(data))
	if err != nil || config.ColorModel != color.YCbCrModel {
		return nil
	}
	var t jpegTables
	for marker, body := range jpegSegments(slices.Clip(data)) {
		if marker == markerScan {
			return t.decodeScan(body, body[len(body):cap(body)], config.Width, config.Height)
		}
		if !t.read(marker, body) {
			break
		}
	}
	return nil
}

// jpegTables holds the segments before a scan (B.2), as the file has them.
type jpegTables struct {
	components []byte
	steps      [4][]byte
	codes      map[byte][]byte // by class and number
	interval   int
}

func (t *jpegTables) read(marker byte, body []byte) bool {
	switch marker {
	case markerBaseline, markerExtended:
		if t.components != nil || len(body) != 6+3*3 || body[0] != 8 {
			return false
		}
		t.components = body[6:]
	case markerSteps:
		for ; len(body) > 64 && body[0] < 4; body = body[65:] {
			t.steps[body[0]] = body[1:65]
		}
		return len(body) == 0
	case markerCodes:
		if t.codes == nil {
			t.codes = map[byte][]byte{}
		}
		for len(body) > maxCodeBits {
			end := 1 + maxCodeBits
			for _, count := range body[1:end] {
				end += int(count)
			}
			if end > len(body) {
				return false
			}
			t.codes[body[0]], body = body[1:end], body[end:]
		}
		return len(body) == 0
	case markerInterval:
		if len(body) != 2 {
			return false
		}
		t.interval = int(binary.BigEndian.Uint16(body))
	default:
		return marker >= markerApplication
	}
	return true
}

// lumaSampling is indexed by luma's sampling factors, where chroma's are 1.
var lumaSampling = map[byte]image.YCbCrSubsampleRatio{
	0x11: image.YCbCrSubsampleRatio444, 0x21: image.YCbCrSubsampleRatio422,
	0x12: image.YCbCrSubsampleRatio440, 0x22: image.YCbCrSubsampleRatio420,
}

func (t *jpegTables) decodeScan(header, rest []byte, width, height int) image.Image {
	if t.components == nil || len(header) != 1+3*2+3 || header[0] != 3 {
		return nil
	}
	sampling := t.components[1]
	ratio, ok := lumaSampling[sampling]
	if !ok || t.components[4] != 0x11 || t.components[7] != 0x11 {
		return nil
	}
	var planes [3]plane
	for i := range planes {
		component, chosen := t.components[3*i:], header[1+2*i:]
		if chosen[0] != component[0] || component[2] > 3 ||
			!planes[i].init(t.steps[component[2]], t.codes[chosen[1]>>4], t.codes[0x10|chosen[1]&15]) {
			return nil
		}
	}
	wide, high := int(sampling>>4), int(sampling&15)
	across, down := (width+8*wide-1)/(8*wide), (height+8*high-1)/(8*high)
	img := image.NewYCbCr(image.Rect(0, 0, 2*wide*across, 2*high*down), ratio)
	s := scan{rest: rest}
	for unit := range across * down {
		if unit == 0 || t.interval > 0 && unit%t.interval == 0 {
			if !s.nextInterval() {
				return nil
			}
			planes[0].mean, planes[1].mean, planes[2].mean = 0, 0, 0
		}
		x, y := unit%across, unit/across
		for row := y * high; row < (y+1)*high; row++ {
			for column := x * wide; column < (x+1)*wide; column++ {
				planes[0].block(&s, img.Y[2*(row*img.YStride+column):], img.YStride)
			}
		}
		planes[1].block(&s, img.Cb[2*(y*img.CStride+x):], img.CStride)
		planes[2].block(&s, img.Cr[2*(y*img.CStride+x):], img.CStride)
		if s.at > s.end {
			return nil
		}
	}
	if s.marker != markerEnd {
		return nil
	}
	img.Rect = image.Rect(0, 0, max(1, (width+2)/4), max(1, (height+2)/4))
	return img
}

// plane decodes the blocks of one component.
//
// Between the halves of a block, a cosine of odd frequency changes the sign of
// its mean, and one of even frequency has none. So the four quarters' means are
// sums and differences of four terms, and each coefficient adds to one at most.
type plane struct {
	dc, ac huffman
	// weight and term are by place in the zigzag. A weight has meanBits of fraction.
	weight [64]int
	term   [64]uint8
	mean   int // the last block's first coefficient
}

const meanBits = 16

func (p *plane) init(steps, dc, ac []byte) bool {
	if steps == nil || !p.dc.init(dc) || !p.ac.init(ac) {
		return false
	}
	half := [8]float64{0: math.Sqrt2 / 4} // each cosine's mean over the first half (A.3.3)
	for frequency := 1; frequency < 8; frequency += 2 {
		for x := range 4 {
			half[frequency] += math.Cos(float64((2*x+1)*frequency)*math.Pi/16) / 8
		}
	}
	k := 0
	for diagonal := range 15 {
		for i := max(0, diagonal-7); i <= min(diagonal, 7); i, k = i+1, k+1 {
			u, v := i, diagonal-i
			if diagonal%2 == 1 {
				u, v = v, u
			}
			p.weight[k], p.term[k] = int(math.Round(half[u]*half[v]*float64(steps[k])*(1<<meanBits))), uint8(u&1|v&1<<1)
		}
	}
	return true
}

// block writes the 2 x 2 means of the next block (F.2.2). If that is damaged, it leaves s past its end.
func (p *plane) block(s *scan, out []uint8, stride int) {
	data, at := s.data, s.at
	if s.at = s.end + 1; at > s.end {
		return
	}
	bits := bitsAt(data, at)
	length, size := p.dc.decode(bits)
	if length == 0 || size > 15 {
		return
	}
	p.mean, at = p.mean+extend(bits<<(length&63), size), at+length+size
	terms := [4]int{0: p.mean*p.weight[0] + 128<<meanBits + 1<<(meanBits-1)}
	for k := uint(1); k < 64; k++ {
		bits = bitsAt(data, at)
		length, symbol := p.ac.decode(bits)
		at += length + symbol&15
		if length > 0 && symbol == 0 { // the rest are zero
			break
		}
		if k += symbol >> 4; k > 63 || symbol&15 == 0 && symbol != 0xF0 {
			return
		}
		terms[p.term[k]&3] += p.weight[k] * extend(bits<<(length&63), symbol&15)
	}
	s.at = at
	left, right := terms[0]+terms[1], terms[0]-terms[1]
	leftFall, rightFall := terms[2]+terms[3], terms[2]-terms[3]
	level := func(sum int) uint8 { return clamp(int32(sum >> meanBits)) }
	out[0], out[1], out[stride], out[stride+1] = level(left+leftFall), level(right+rightFall), level(left-leftFall), level(right-rightFall)
}
