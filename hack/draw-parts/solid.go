package main

import "math"

type vec struct{ x, y, z float64 }

func (a vec) plus(b vec) vec      { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) times(k float64) vec { return vec{a.x * k, a.y * k, a.z * k} }
func (a vec) dot(b vec) float64   { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) length() float64     { return math.Sqrt(a.dot(a)) }
func (a vec) unit() vec           { return a.times(1 / a.length()) }

// from gives a as seen from another origin.
func (a vec) from(x, y, z float64) vec { return vec{a.x - x, a.y - y, a.z - z} }

// alongX and alongZ lay down a solid whose axis is y.
func (a vec) alongX() vec { return vec{a.y, a.x, a.z} }
func (a vec) alongZ() vec { return vec{a.x, a.z, a.y} }

// radius is the distance from the y axis.
func (a vec) radius() float64 { return hypot(a.x, a.z) }

// turned rotates about the y axis.
func (a vec) turned(angle float64) vec {
	sin, cos := math.Sincos(angle)
	return vec{a.x*cos + a.z*sin, a.y, a.z*cos - a.x*sin}
}

// repeated folds space so that what stands on the x axis stands n times around the y axis.
func (a vec) repeated(n float64) vec {
	step := 2 * math.Pi / n
	return a.turned(step * math.Round(math.Atan2(a.z, a.x)/step))
}

func hypot(a, b float64) float64 { return math.Sqrt(a*a + b*b) }

// The solids give a point's distance from their surface, which is negative inside.
// So min joins two, and max(a, -b) cuts b out of a. Heights are halves.

// slab extrudes an outline along y, and rounds its edges.
func slab(outline, y, height float64) float64 {
	const round = 0.015
	a, b := outline+round, math.Abs(y)-height+round
	return min(max(a, b), 0) + hypot(max(a, 0), max(b, 0)) - round
}

func cylinder(p vec, radius, height float64) float64 { return slab(p.radius()-radius, p.y, height) }

func tube(p vec, inner, outer, height float64) float64 {
	return slab(math.Abs(p.radius()-(inner+outer)/2)-(outer-inner)/2, p.y, height)
}

func hexagon(p vec, radius, height float64) float64 { return slab(p.repeated(6).x-radius, p.y, height) }

func box(p vec, x, y, z float64) float64 {
	return slab(max(math.Abs(p.x)-x, math.Abs(p.z)-z), p.y, y)
}

func torus(p vec, radius, wire float64) float64 { return hypot(p.radius()-radius, p.y) - wire }

// coil is a point's height above the nearest turn of a helix.
func coil(p vec, pitch float64) float64 {
	turns := p.y/pitch + math.Atan2(p.z, p.x)/(2*math.Pi)
	return (turns - math.Round(turns)) * pitch
}

func thread(p vec, radius, height float64) float64 {
	return slab(0.7*(p.radius()-radius+math.Abs(coil(p, 0.09))), p.y, height)
}
