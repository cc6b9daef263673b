package photo

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"iter"

	"github.com/kovidgoyal/imaging/jpeg"
)

const (
	markerBaseline    = 0xC0
	markerExtended    = 0xC1
	markerCodes       = 0xC4
	markerRestart     = 0xD0
	markerEnd         = 0xD9
	markerScan        = 0xDA
	markerSteps       = 0xDB
	markerInterval    = 0xDD
	markerApplication = 0xE0
	markerExif        = 0xE1

	// maxScans bounds the passes over a progressive picture, each of which can
	// take a few bytes of the file. Encoders write about ten.
	maxScans = 64
)

func decodeJPEG(data []byte) (image.Image, error) {
	scans := 0
	for marker := range jpegSegments(data) {
		if marker == markerScan {
			scans++
		}
	}
	if scans > maxScans {
		return nil, fmt.Errorf("%w: the JPEG file has %d scans; the limit is %d", ErrTooLarge, scans, maxScans)
	}
	return jpeg.Decode(bytes.NewReader(data))
}

func jpegExif(data []byte) []byte {
	for marker, body := range jpegSegments(data) {
		if marker == markerScan {
			break
		}
		if marker == markerExif && bytes.HasPrefix(body, []byte(exifPrefix)) {
			return body
		}
	}
	return nil
}

// jpegSegments yields the marker and body of each segment of the first picture.
// Phones put further pictures, and videos, after it.
func jpegSegments(data []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := data; ; {
			_, rest, _ = bytes.Cut(rest, []byte{0xFF})
			if len(rest) < 3 || rest[0] == markerEnd {
				return
			}
			marker := rest[0]
			if marker == 0 || marker == 0xFF || markerRestart <= marker && marker <= 0xD8 { // these have no body
				continue
			}
			end := 1 + int(binary.BigEndian.Uint16(rest[1:]))
			if end < 3 || end > len(rest) || !yield(marker, rest[3:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
