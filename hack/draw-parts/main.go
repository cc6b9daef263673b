// Command draw-parts draws the pictures of examples/parts: each part once for the
// catalogue, and once from another side, on a bench, to ask about.
package main

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"log"
	"math"
	"os"
	"path/filepath"
)

const side = 320

// view is a camera and its backdrop. The angles are in radians.
type view struct {
	turn, tilt, width float64
	light             vec
	backdrop          func(x, y float64) vec
}

var (
	studio = view{0.45, 0.6, 2.6, vec{-0.4, 0.8, 0.5}.unit(), func(_, y float64) vec { return vec{1, 1, 1}.times(0.92 + 0.05*y) }}
	bench  = view{-0.35, 0.78, 2.9, vec{0.5, 0.8, 0.3}.unit(), func(x, y float64) vec {
		grain := math.Sin(60*y + 2*math.Sin(3*x+7*y))
		return vec{0.62, 0.52, 0.4}.times(1 + 0.03*grain - 0.25*(x*x+y*y))
	}}
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: draw-parts FOLDER")
	}
	for _, p := range parts {
		err := p.save(bench, filepath.Join(os.Args[1], "photos", p.name+".jpg"))
		if err == nil && p.id != "" {
			err = p.save(studio, filepath.Join(os.Args[1], "knowledge", p.id+".jpg"))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func (p part) save(v view, path string) error {
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	level := func(sum float64) uint8 { return uint8(255 * math.Pow(min(sum/4, 1), 1/2.2)) }
	for i := range side * side {
		x, y := i%side, i/side
		var sum vec
		for s := range 4 {
			sum = sum.plus(p.trace(v, float64(2*x+s%2)/(2*side)-0.5, 0.5-float64(2*y+s/2)/(2*side)))
		}
		picture.Set(x, y, color.RGBA{level(sum.x), level(sum.y), level(sum.z), 255})
	}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, picture, &jpeg.Options{Quality: 85}); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}

// nearest gives the distance from a point to the part, and the colour there.
func (p part) nearest(at vec) (distance float64, colour vec) {
	distance = math.Inf(1)
	for _, piece := range p.pieces {
		if d := piece.distance(at); d < distance {
			distance, colour = d, piece.colour
		}
	}
	return distance, colour
}

// trace marches the ray through a point of the picture, whose centre is 0, 0 and whose side is 1.
func (p part) trace(v view, x, y float64) vec {
	sin, cos := math.Sincos(v.tilt)
	right, up, toEye := vec{1, 0, 0}.turned(v.turn), vec{0, cos, -sin}.turned(v.turn), vec{0, sin, cos}.turned(v.turn)
	origin := right.times(x * v.width).plus(up.times(y * v.width))
	for height := reach; height > -reach; {
		at := origin.plus(toEye.times(height))
		distance, colour := p.nearest(at)
		if distance < 0.002 {
			return p.shade(at, colour, toEye, v.light)
		}
		height -= 0.9 * distance
	}
	return v.backdrop(x, y)
}

func (p part) shade(at, colour, toEye, light vec) vec {
	distance := func(offset vec) float64 {
		d, _ := p.nearest(at.plus(offset))
		return d
	}
	const step = 0.003
	here := distance(vec{})
	normal := vec{distance(vec{x: step}) - here, distance(vec{y: step}) - here, distance(vec{z: step}) - here}.unit()
	open := 0.35 + 0.65*max(0, min(1, distance(normal.times(0.12))/0.12))
	mirrored := normal.times(2 * normal.dot(toEye)).plus(toEye.times(-1))
	lit := 0.2 + 0.55*max(0, normal.dot(light)) + 0.2*(1+math.Sin(4*mirrored.y+2*mirrored.x+2*at.x))
	gleam := 0.5 * math.Pow(max(0, mirrored.dot(light)), 24)
	return colour.times(lit * open).plus(vec{gleam, gleam, gleam})
}
