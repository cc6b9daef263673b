package knowledge

import (
	"encoding/hex"
	"errors"
	"maps"
	"slices"

	"github.com/edsrzf/mmap-go"
)

// pictureHeader leads a picture in a page. It is followed by a float32 scale for
// each view, the views as int8, the thumbnail, and zeros to a multiple of four.
type pictureHeader struct {
	Key            hash
	Views, Width   uint16
	ThumbnailBytes uint32
}

// Picture is a picture of the knowledge. It shares the index's memory.
type Picture struct {
	// Ties is never empty.
	Ties []Tie
	// Thumbnail is a JPEG file.
	Thumbnail []byte

	key    string
	record []byte
	scales []float32
	values []int8
}

// Views is the number of vectors that the linker gave the picture.
func (p *Picture) Views() int { return len(p.scales) }

// Width is that of the linker's vectors.
func (p *Picture) Width() int { return len(p.values) / len(p.scales) }

func (p *Picture) view(i int) []int8 { return p.values[i*p.Width():][:p.Width()] }

// Dot multiplies a view by a vector of the linker's width.
func (p *Picture) Dot(view int, with []float32) float32 {
	var sum float32
	values := p.view(view)
	for ; len(values) >= 4 && len(with) >= 4; values, with = values[4:], with[4:] {
		sum += (with[0]*float32(values[0]) + with[1]*float32(values[1])) + (with[2]*float32(values[2]) + with[3]*float32(values[3]))
	}
	for i, v := range values {
		sum += with[i] * float32(v)
	}
	return sum * p.scales[view]
}

// AddTo adds a view to a vector of the linker's width.
func (p *Picture) AddTo(sum []float32, view int) {
	for i, v := range p.view(view) {
		sum[i] += float32(v) * p.scales[view]
	}
}

func pictureRecord(key hash, views [][]float32, thumbnail []byte) []byte {
	var values []int8
	scales := make([]float32, len(views))
	for i, v := range views {
		values, scales[i] = quantize(values, v)
	}
	header := []pictureHeader{{key, uint16(len(views)), uint16(len(views[0])), uint32(len(thumbnail))}}
	record := slices.Concat(view[byte](header), view[byte](scales), view[byte](values), thumbnail)
	return append(record, make([]byte, -len(record)&3)...)
}

func parsePage(data []byte) (pictures []*Picture, err error) {
	for len(data) > 0 {
		record, p := data, new(Picture)
		for _, h := range take[pictureHeader](&data, 1) {
			p.key, p.scales = hex.EncodeToString(h.Key[:]), take[float32](&data, int(h.Views))
			p.values, p.Thumbnail = take[int8](&data, int(h.Views)*int(h.Width)), take[byte](&data, int(h.ThumbnailBytes))
		}
		if take[byte](&data, (len(data)-len(record))&3); data == nil || len(p.values) == 0 {
			return nil, errors.New("a picture is cut short")
		}
		p.record = record[:len(record)-len(data)]
		pictures = append(pictures, p)
	}
	return pictures, nil
}

// pages maps files of pictures.
type pages struct {
	byKey  map[string]*Picture
	mapped map[file]mmap.MMap
}

func (p *pages) open(r *reader, f file) error {
	if p.mapped == nil {
		p.byKey, p.mapped = map[string]*Picture{}, map[file]mmap.MMap{}
	}
	if p.mapped[f] != nil || f == (file{}) {
		return nil
	}
	data, err := r.mapFile(f)
	if err != nil {
		return err
	}
	p.mapped[f] = data
	pictures, err := parsePage(data)
	if err != nil {
		return damaged(f.Name, err)
	}
	for _, picture := range pictures {
		p.byKey[picture.key] = picture
	}
	return nil
}

func (p *pages) close() error {
	mapped := slices.Collect(maps.Values(p.mapped))
	*p = pages{}
	return unmap(mapped...)
}
