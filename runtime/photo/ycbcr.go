package photo

import "image"

// levels are BT.601's factors from YCbCr to RGB, in units of 1/65536.
type levels struct {
	black                                 int32
	luma, redCr, greenCb, greenCr, blueCb int32
}

var (
	fullRange = levels{0, 65536, 91881, 22554, 46802, 116130}
	// videoRange has luma from 16 to 235. Lossy WebP uses it, which image.YCbCr cannot say.
	videoRange = levels{16, 76309, 104597, 25675, 53279, 132201}
)

// subsampling gives the pixels that share a chroma sample, across and down, as powers of two.
var subsampling = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio422: {1, 0},
	image.YCbCrSubsampleRatio420: {1, 1},
	image.YCbCrSubsampleRatio440: {0, 1},
	image.YCbCrSubsampleRatio411: {2, 0},
	image.YCbCrSubsampleRatio410: {2, 1},
}

// ycbcrReader converts rows to RGB. Where chroma is halved it interpolates, 3:1
// between the two nearest samples, as libjpeg and libwebp do. The standard
// library repeats samples, which is tens of levels off at a coloured edge.
type ycbcrReader struct {
	*image.YCbCr
	levels
	shift  image.Point
	chroma image.Point // the size of a chroma plane
	// blended holds a row of samples, each four times Cb and, 16 bits up, four
	// times Cr. The first and last are repeated, so that all have neighbours.
	blended []uint32
}

func newYCbCrReader(img *image.YCbCr, l *levels) *ycbcrReader {
	shift := subsampling[img.SubsampleRatio]
	chroma := image.Pt((img.Rect.Dx()-1)>>shift.X+1, (img.Rect.Dy()-1)>>shift.Y+1)
	return &ycbcrReader{img, *l, shift, chroma, make([]uint32, chroma.X+2)}
}

func (r *ycbcrReader) read(rgb []uint8, y int) {
	y -= r.Rect.Min.Y
	r.blendRows(y)
	l, blended, shift := r.levels, r.blended, uint(r.shift.X)&3
	toFar := [2]int{}
	if shift == 1 {
		toFar = [2]int{-1, 1}
	}
	for x, level := range r.Y[y*r.YStride:][:r.Rect.Dx()] {
		near := x>>shift + 1
		both := (3*blended[near] + blended[near+toFar[x&1]] + 8<<16 + 8) >> 4
		cb, cr := int32(both&0xFF)-128, int32(both>>16&0xFF)-128
		luma := (int32(level)-l.black)*l.luma + 1<<15
		p := rgb[3*x : 3*x+3 : 3*x+3]
		p[0] = clamp((luma + l.redCr*cr) >> 16)
		p[1] = clamp((luma - l.greenCb*cb - l.greenCr*cr) >> 16)
		p[2] = clamp((luma + l.blueCb*cb) >> 16)
	}
}

func (r *ycbcrReader) blendRows(y int) {
	near := y >> r.shift.Y
	far := near
	if r.shift.Y == 1 && r.shift.X < 2 {
		far = min(max(near+2*(y&1)-1, 0), r.chroma.Y-1)
	}
	n := r.chroma.X
	nearCb, nearCr := r.Cb[near*r.CStride:][:n], r.Cr[near*r.CStride:][:n]
	farCb, farCr := r.Cb[far*r.CStride:][:n], r.Cr[far*r.CStride:][:n]
	row := r.blended[1:][:n]
	for x := range row {
		row[x] = 3*(uint32(nearCb[x])|uint32(nearCr[x])<<16) + (uint32(farCb[x]) | uint32(farCr[x])<<16)
	}
	r.blended[0], r.blended[n+1] = row[0], row[n-1]
}

func clamp(level int32) uint8 { return uint8(min(max(level, 0), 0xFF)) }
