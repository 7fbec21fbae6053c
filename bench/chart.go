//go:build unix

package main

import (
	"fmt"
	"strings"
)

// chart draws the median times as an SVG bar chart, which reads on a light page and on a dark one.
func chart(results []result) string {
	const left, barsWidth, barHeight, jobHeight = 105, 480, 14, 58
	var longest float64
	for _, r := range results {
		longest = max(longest, summarize(r.sluice).time.Seconds(), summarize(r.duckdb).time.Seconds(), summarize(r.polars).time.Seconds())
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#777">`+"\n",
		left+barsWidth+110, jobHeight*len(results))
	svg.WriteString("<title>Seconds for each job; shorter is faster</title>\n")
	for i, r := range results {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end" font-size="14" font-weight="bold">%s</text>`+"\n", left-10, i*jobHeight+2*barHeight, r.job)
		for j, bar := range []struct {
			name, colour string
			runs         []measure
		}{{"Sluice", "#1f77d0", r.sluice}, {"DuckDB", "#999", r.duckdb}, {"Polars", "#bbb", r.polars}} {
			seconds := summarize(bar.runs).time.Seconds()
			y, width := i*jobHeight+j*(barHeight+2), barsWidth*seconds/longest
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/><text x="%.0f" y="%d">%s %.2f s</text>`+"\n",
				left, y, width, barHeight, bar.colour, left+width+6, y+barHeight-3, bar.name, seconds)
		}
	}
	return svg.String() + "</svg>\n"
}
