package eval

import (
	"bytes"
	"fmt"
	"math"
)

// Plot draws exact match against the share of questions that retrieve, as SVG.
// A dot on each curve marks the threshold in use, and a diamond the recommended one.
func (c *Comparison) Plot() []byte {
	const left, top, width, height = 60.0, 20.0, 440.0, 280.0
	colours := []string{"#e69f00", "#009e73", "#0072b2", "#cc79a7"}
	low, high := 100, 0 // whole percent, in fives
	for _, curve := range c.Curves {
		for _, p := range curve.Points {
			low, high = min(low, 5*int(math.Floor(20*p.ExactMatch))), max(high, 5*int(math.Ceil(20*p.ExactMatch)))
		}
	}
	low, high = min(low, 5*int(math.Floor(20*c.Recommended.ExactMatch))), max(high, 5*int(math.Ceil(20*c.Recommended.ExactMatch)))
	low = min(low, 95)
	high = max(high, low+5)
	x := func(share float64) float64 { return left + width*share }
	y := func(share float64) float64 { return top + height*(float64(high)-100*share)/float64(high-low) }

	svg := new(bytes.Buffer)
	label := func(x, y float64, attributes string, text any) {
		fmt.Fprintf(svg, "<text transform=\"translate(%.0f %.0f)\" %s>%v</text>\n", x, y, attributes, text)
	}
	fmt.Fprintf(svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]f" height="%.0[2]f" viewBox="0 0 %.0[1]f %.0[2]f" font-family="sans-serif" font-size="12" text-anchor="middle">`, left+width+120, top+height+45)
	svg.WriteString("\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n")
	for percent := low; percent <= high; percent += 5 {
		fmt.Fprintf(svg, "<path d=\"M%.0f %.0fh%.0f\" stroke=\"#ddd\"/>\n", left, y(float64(percent)/100), width)
		label(left-6, y(float64(percent)/100)+4, `text-anchor="end"`, percent)
	}
	for percent := 0; percent <= 100; percent += 20 {
		label(x(float64(percent)/100), top+height+16, "", percent)
	}
	label(x(0.5), top+height+36, "", "Questions that retrieve, %")
	fmt.Fprintf(svg, "<text transform=\"translate(18 %.0f) rotate(-90)\">Exact match, %%</text>\n", top+height/2)
	for i, curve := range c.Curves {
		colour, points := colours[i%len(colours)], ""
		for _, p := range curve.Points {
			points += fmt.Sprintf("%.1f,%.1f ", x(p.RetrievalRate), y(p.ExactMatch))
			if p.Threshold == c.Threshold {
				fmt.Fprintf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\" fill=\"%s\"/>\n", x(p.RetrievalRate), y(p.ExactMatch), colour)
			}
		}
		fmt.Fprintf(svg, "<polyline points=\"%s\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\"/>\n", points, colour)
		label(left+width+20, top+10+18*float64(i), `text-anchor="start" fill="`+colour+`"`, fmt.Sprint("K = ", curve.TopK))
	}
	diamond := func(x, y float64) {
		fmt.Fprintf(svg, "<path d=\"M%.1f %.1fl7 7-7 7-7-7z\" fill=\"none\" stroke=\"black\" stroke-width=\"1.5\"/>\n", x, y-7)
	}
	diamond(x(c.Recommended.RetrievalRate), y(c.Recommended.ExactMatch))
	key := top + 20 + 18*float64(len(c.Curves))
	label(left+width+20, key, `text-anchor="start"`, "● in use")
	label(left+width+20, key+18, `text-anchor="start"`, "◇ recommended")
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
