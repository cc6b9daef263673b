package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// plot draws recall against time as SVG, in a panel for each size of query.
func plot(all []figures) []byte {
	const left, top, width, height, gap = 60.0, 30.0, 340.0, 260.0, 40.0
	colours := []string{"#d55e00", "#e69f00", "#0072b2", "#009e73", "#cc79a7", "#555555"}
	first, last, lowest := math.Inf(1), math.Inf(-1), 0.85 // powers of ten of milliseconds, and a recall
	for _, f := range all {
		for _, p := range slices.Concat(f.curves[:]...) {
			power := math.Log10(1000 * p.Seconds)
			first, last, lowest = min(first, power-0.1), max(last, power+0.1), min(lowest, math.Floor(p.Recall*20)/20)
		}
	}
	var svg bytes.Buffer
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	text := func(x, y float64, anchor, colour, words string) {
		draw(`<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, colour, words)
	}
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" font-family="sans-serif" font-size="12">`, left+2*width+2*gap, top+height+75)
	draw(`<rect width="100%%" height="100%%" fill="white"/>`)
	y := func(recall float64) float64 { return top + height*(1-recall)/(1-lowest) }
	for size := range 2 {
		edge := left + float64(size)*(width+gap)
		x := func(milliseconds float64) float64 { return edge + width*(math.Log10(milliseconds)-first)/(last-first) }
		text(edge+width/2, top-12, "middle", "black", "Recall@10, queries of "+rowsOf(size))
		text(edge+width/2, top+height+34, "middle", "black", "Median ms on one thread")
		for recall := lowest; recall < 1.01; recall += 0.05 {
			draw(`<path d="M%.0f %.0fh%.0f" stroke="#ddd"/>`, edge, y(recall), width)
			text(edge-5, y(recall)+4, "end", "black", fmt.Sprintf("%.2f", recall))
		}
		for power := math.Ceil(first); power <= last; power++ {
			tick := math.Pow(10, power)
			draw(`<path d="M%.0f %.0fv%.0f" stroke="#ddd"/>`, x(tick), top, height)
			text(x(tick), top+height+16, "middle", "black", fmt.Sprint(tick))
		}
		for i, f := range all {
			var line string
			for _, p := range f.curves[size] {
				line += fmt.Sprintf("%.1f,%.1f ", x(1000*p.Seconds), y(p.Recall))
				draw(`<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, x(1000*p.Seconds), y(p.Recall), colours[i])
			}
			draw(`<polyline points="%s" fill="none" stroke="%s"/>`, line, colours[i])
		}
	}
	for i, f := range all {
		text(left+125*float64(i), top+height+62, "start", colours[i], "● "+f.name)
	}
	draw("</svg>")
	return svg.Bytes()
}
