package main

import (
	"fmt"
	"math"
	"strings"
)

// panel is one comparison in a chart.
type panel struct {
	title      string
	contenders []contender
	results    map[string]result
}

// The chart's measures, in pixels.
const (
	barsLeft    = 170
	decadeWidth = 140
	rowHeight   = 20
)

// drawChart draws a bar for each contender, on a logarithmic scale from 0.1 s.
func drawChart(panels []panel) []byte {
	var body []byte
	y := 0
	for _, p := range panels {
		y += rowHeight + 6
		body = fmt.Appendf(body, `<text x="10" y="%d" font-weight="bold">Cold scan of lineitem as %s (log scale; shorter is better)</text>`+"\n", y, p.title)
		for _, c := range p.contenders {
			y += rowHeight
			body = appendBar(body, y, c.name, p.results[c.name].took.Seconds())
		}
	}

	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="680" height="%d" font-family="sans-serif" font-size="13">`, y+14)
	svg = append(svg, `<rect width="100%" height="100%" fill="white"/>`+"\n"...)
	svg = append(svg, body...)
	return append(svg, "</svg>\n"...)
}

// appendBar draws a name, a bar and a time, on the line whose text stands at y.
func appendBar(svg []byte, y int, name string, seconds float64) []byte {
	colour := "#9aa5b1"
	if strings.HasPrefix(name, "rlfs") {
		colour = "#1f6feb"
	}
	width := int(decadeWidth * max(math.Log10(seconds*10), 0))

	svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, barsLeft-8, y, name)
	svg = fmt.Appendf(svg, `<rect x="%d" y="%d" width="%d" height="14" fill="%s"/>`, barsLeft, y-12, width, colour)
	return fmt.Appendf(svg, `<text x="%d" y="%d">%.3g s</text>`+"\n", barsLeft+width+6, y, seconds)
}
