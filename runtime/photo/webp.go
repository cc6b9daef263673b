package photo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"

	"golang.org/x/image/webp"
)

const (
	riffHeader  = 12
	frameHeader = 16 // of an ANMF chunk: x/2, y/2, width-1, height-1 and duration in three bytes each, and flags
)

func webpExif(data []byte) []byte { return riffChunk(data[riffHeader:], "EXIF") }

// riffChunk returns the body of the first chunk with a name, or nil.
func riffChunk(chunks []byte, name string) []byte {
	for len(chunks) >= 8 {
		size := uint64(binary.LittleEndian.Uint32(chunks[4:]))
		if size > uint64(len(chunks)-8) {
			break
		}
		if string(chunks[:4]) == name {
			return chunks[8 : 8+size]
		}
		chunks = chunks[min(8+size+size%2, uint64(len(chunks))):]
	}
	return nil
}

func decodeWebP(data []byte) (image.Image, error) {
	frame := riffChunk(data[riffHeader:], "ANMF")
	if len(frame) < frameHeader {
		return webp.Decode(bytes.NewReader(data))
	}
	canvas, err := webp.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	field := func(i int) int { return int(binary.LittleEndian.Uint32(frame[3*i:]) & 0xFFFFFF) }
	bounds := image.Rect(0, 0, field(2)+1, field(3)+1).Add(image.Pt(2*field(0), 2*field(1)))
	if !bounds.In(image.Rect(0, 0, canvas.Width, canvas.Height)) {
		return nil, errors.New("its first frame lies outside its canvas")
	}
	img, err := webp.Decode(asStill(frame))
	switch img := img.(type) {
	case *image.NRGBA:
		img.Rect = bounds
	case *image.YCbCr:
		img.Rect = bounds
	case *image.NYCbCrA:
		img.Rect = bounds
	}
	return img, err
}

// asStill wraps a frame as a file of its own, since the decoder reads no animations.
func asStill(frame []byte) io.Reader {
	const alphaFlag = 1 << 4
	chunks, flags := frame[frameHeader:], byte(0)
	if riffChunk(chunks, "ALPH") != nil {
		flags = alphaFlag
	}
	head := append([]byte("RIFF\x00\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00"), flags, 0, 0, 0)
	head = append(head, frame[6:12]...)
	binary.LittleEndian.PutUint32(head[4:], uint32(len(head)-8+len(chunks)))
	return io.MultiReader(bytes.NewReader(head), bytes.NewReader(chunks))
}
