package main

import "math"

// piece is a solid of one colour.
type piece struct {
	colour   vec
	distance func(p vec) float64
}

// part fits in a ball of radius reach about the origin.
type part struct {
	name string
	// id is empty if the catalogue lacks the part.
	id     string
	pieces []piece
}

const reach = 1.3

var (
	steel = vec{0.55, 0.57, 0.6}
	iron  = vec{0.16, 0.17, 0.18}
	black = vec{0.03, 0.03, 0.035}
	brass = vec{0.72, 0.5, 0.14}
	red   = vec{0.7, 0.03, 0.02}
	blue  = vec{0.03, 0.16, 0.6}
	green = vec{0.04, 0.32, 0.12}
)

var parts = []part{
	{"bolt", "fb-200", []piece{{steel, func(p vec) float64 {
		p = p.alongX()
		return min(hexagon(p.from(0, 0.85, 0), 0.34, 0.15), cylinder(p.from(0, 0.68, 0), 0.5, 0.04),
			cylinder(p.from(0, 0.4, 0), 0.2, 0.3), thread(p.from(0, -0.45, 0), 0.22, 0.6))
	}}}},
	{"bearing", "bb-310", []piece{
		{steel, func(p vec) float64 { return min(tube(p, 0.86, 1.05, 0.2), tube(p, 0.36, 0.54, 0.2)) }},
		{steel, func(p vec) float64 { return p.repeated(10).from(0.7, 0.04, 0).length() - 0.17 }},
		{brass, func(p vec) float64 { return tube(p, 0.63, 0.77, 0.06) }},
	}},
	{"gear", "sg-418", []piece{{brass, func(p vec) float64 {
		tooth := p.repeated(18)
		outline := min(p.radius()-0.9, max(math.Abs(tooth.z)-0.09+0.3*(tooth.x-0.9), tooth.x-1.08))
		holes := min(p.radius()-0.16, p.repeated(5).from(0.58, 0, 0).radius()-0.15)
		return max(min(slab(outline, p.y, 0.11), cylinder(p, 0.32, 0.26)), -holes)
	}}}},
	{"spring", "cs-520", []piece{{green, func(p vec) float64 {
		p = p.alongX()
		return max(hypot(p.radius()-0.42, coil(p, 0.3))-0.06, math.Abs(p.y)-1.05)
	}}}},
	{"valve", "bv-615", []piece{
		{brass, func(p vec) float64 {
			p = p.from(-0.2, -0.25, 0)
			ends := vec{math.Abs(p.x), p.y, p.z}.alongX()
			body := min(p.length()-0.42, cylinder(ends, 0.3, 0.6), hexagon(ends.from(0, 0.6, 0), 0.32, 0.14), cylinder(p.from(0, 0.42, 0), 0.13, 0.2))
			return max(body, 0.22-ends.radius())
		}},
		{red, func(p vec) float64 { return box(p.from(0.4, 0.38, 0), 0.74, 0.04, 0.11) }},
		{steel, func(p vec) float64 { return hexagon(p.from(-0.2, 0.45, 0), 0.08, 0.05) }},
	}},
	{"pulley", "vp-700", []piece{{iron, func(p vec) float64 {
		rim := max(tube(p, 0.78, 1.08, 0.19), 0.5*(p.radius()-0.86)-math.Abs(p.y)+0.03)
		return min(rim, tube(p, 0.13, 0.28, 0.28), box(p.repeated(4).from(0.53, 0, 0), 0.3, 0.06, 0.09))
	}}}},
	{"caster", "sc-808", []piece{
		{blue, func(p vec) float64 { return tube(p.from(0.15, -0.35, 0).alongZ(), 0.4, 0.66, 0.18) }},
		{black, func(p vec) float64 { return cylinder(p.from(0.15, -0.35, 0).alongZ(), 0.42, 0.12) }},
		{steel, func(p vec) float64 {
			corner := vec{math.Abs(p.x + 0.1), p.y, math.Abs(p.z)}
			plate := max(box(corner.from(0, 0.66, 0), 0.62, 0.03, 0.48), 0.07-corner.from(0.48, 0, 0.34).radius())
			fork := box(vec{p.x + 0.3*p.y, p.y, corner.z}.from(0.05, 0.02, 0.24), 0.2, 0.5, 0.025)
			return min(plate, fork, cylinder(p.from(-0.1, 0.55, 0), 0.33, 0.09), hexagon(p.from(0.15, -0.35, 0).alongZ(), 0.08, 0.34))
		}},
	}},
	{"knob", "sk-912", []piece{
		{black, func(p vec) float64 {
			lobes := max(p.radius()-0.85, 0.27-p.repeated(6).from(0.9, 0, 0).radius())
			return min(slab(lobes+0.06, p.y-0.5, 0.1)-0.06, cylinder(p.from(0, 0.2, 0), 0.3, 0.25))
		}},
		{red, func(p vec) float64 { return cylinder(p.from(0, 0.66, 0), 0.3, 0.03) }},
		{steel, func(p vec) float64 { return thread(p.from(0, -0.5, 0), 0.16, 0.55) }},
	}},
	{"chain", "", []piece{{steel, func(p vec) float64 {
		link := func(p vec) float64 { return torus(vec{max(math.Abs(p.x)-0.2, 0), p.y, p.z}, 0.22, 0.07) }
		return min(link(p.alongZ()), link(vec{math.Abs(p.x) - 0.7, p.y, p.z}))
	}}}},
}
