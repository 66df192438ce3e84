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

// drawChart draws a bar for each contender, on a logarithmic scale from 0.1 s.
func drawChart(panels []panel) []byte {
	const left, decade, row = 170, 140, 20
	var body []byte
	y := 0
	for _, p := range panels {
		y += row + 6
		body = fmt.Appendf(body, `<text x="10" y="%d" font-weight="bold">Cold scan of lineitem as %s (log scale; shorter is better)</text>`+"\n", y, p.title)
		for _, c := range p.contenders {
			seconds, colour := p.results[c.name].took.Seconds(), "#9aa5b1"
			if y += row; strings.HasPrefix(c.name, "rlfs") {
				colour = "#1f6feb"
			}
			width := int(decade * max(math.Log10(seconds*10), 0))
			body = fmt.Appendf(body, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%d" height="14" fill="%s"/><text x="%d" y="%[2]d">%.3[9]g s</text>`+"\n",
				left-8, y, c.name, left, y-12, width, colour, left+width+6, seconds)
		}
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="680" height="%d" font-family="sans-serif" font-size="13"><rect width="100%%" height="100%%" fill="white"/>`+"\n%s</svg>\n", y+14, body)
}
