package photo

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"

	"golang.org/x/image/tiff"
)

// Tags of TIFF 6.0, which is also the layout of EXIF.
const (
	tagSubfileType = 254
	tagCompression = 259
	tagPhotometric = 262
	tagOrientation = 274
	tagSamples     = 277
	tagPlanes      = 284
)

// tiffConfig also refuses what the decoder would misread, or would refuse only once it had the memory for the pixels.
func tiffConfig(data []byte) (image.Config, error) {
	const reduced, separatePlanes = 1, 2
	refuse := func(what string) (image.Config, error) { return image.Config{}, tiff.UnsupportedError(what) }
	if tiffTag(data, tagSubfileType)&reduced != 0 {
		return refuse("its first picture is only a preview, as in a camera's raw file")
	}
	switch compression := tiffTag(data, tagCompression); compression {
	case 0, 1, 3, 4, 5, 8, 32773, 32946: // none, fax, LZW, Deflate and PackBits
	case 6, 7:
		return refuse("JPEG compression")
	default:
		return refuse(fmt.Sprint("compression ", compression))
	}
	config, err := tiff.DecodeConfig(bytes.NewReader(data))
	if err == nil && tiffTag(data, tagPlanes) == separatePlanes && tiffTag(data, tagSamples) > 1 {
		return refuse("colours in separate planes")
	}
	return config, err
}

func decodeTIFF(data []byte) (image.Image, error) {
	const group3, group4, blackIsZero = 3, 4, 1
	img, err := tiff.Decode(bytes.NewReader(data))
	// The decoder takes a fax code's white for white, but libtiff takes it for zero, which here is black.
	compression := tiffTag(data, tagCompression)
	if grey, ok := img.(*image.Gray); ok && (compression == group3 || compression == group4) && tiffTag(data, tagPhotometric) == blackIsZero {
		for i, level := range grey.Pix {
			grey.Pix[i] = ^level
		}
	}
	return img, err
}

// tiffTag returns a number of the first directory, or 0. It reads nothing else, so other damage does not matter.
func tiffTag(data []byte, tag uint16) uint32 {
	const entrySize, typeShort, typeLong = 12, 3, 4
	if len(data) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if data[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := uint64(order.Uint32(data[4:]))
	if directory+2 > uint64(len(data)) {
		return 0
	}
	count, entries := order.Uint16(data[directory:]), data[directory+2:]
	for ; count > 0 && len(entries) >= entrySize; count, entries = count-1, entries[entrySize:] {
		switch kind := order.Uint16(entries[2:]); {
		case order.Uint16(entries) != tag:
		case kind == typeShort:
			return uint32(order.Uint16(entries[8:]))
		case kind == typeLong:
			return order.Uint32(entries[8:])
		}
	}
	return 0
}
