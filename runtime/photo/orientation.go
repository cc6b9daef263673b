package photo

import "bytes"

const exifPrefix = "Exif\x00\x00"

// orientation says how to find an upright photo's pixel in the stored one.
type orientation struct{ transposed, flipX, flipY bool }

// orientations is indexed by EXIF's value.
var orientations = [...]orientation{
	2: {flipX: true},
	3: {flipX: true, flipY: true},
	4: {flipY: true},
	5: {transposed: true},
	6: {transposed: true, flipY: true},
	7: {transposed: true, flipX: true, flipY: true},
	8: {transposed: true, flipX: true},
}

// at returns the pixel at a place in the upright photo.
func (p *Photo) at(x, y int) []uint8 {
	o := p.orientation
	if o.transposed {
		x, y = y, x
	}
	if o.flipX {
		x = p.stored.width - 1 - x
	}
	if o.flipY {
		y = p.stored.height - 1 - y
	}
	return p.stored.row(y)[3*x : 3*x+3]
}

// readOrientation reads that one tag of an EXIF block, so that damage to the
// rest, which editors often leave, does not matter. With no sound tag the photo
// is upright, as it is in a viewer.
func readOrientation(exif []byte) orientation {
	if value := tiffTag(bytes.TrimPrefix(exif, []byte(exifPrefix)), tagOrientation); value < uint32(len(orientations)) {
		return orientations[value]
	}
	return orientation{}
}
