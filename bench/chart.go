//go:build unix

package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	namesWidth, plotWidth = 150, 560
	// margin is the room for a label at each end of the plot.
	margin    = 40
	rowHeight = 15
	// plotTop leaves room for the title and the axis.
	plotTop = 46
)

// axis is a logarithmic scale of ratios, from one power of two to another.
type axis struct{ low, high float64 }

// axisFor returns the shortest axis that holds 1, 2 and every ratio.
func axisFor(results []result) axis {
	a := axis{0, 1}
	for _, r := range results {
		if power := math.Log2(r.ratio()); !math.IsNaN(power) {
			a = axis{min(a.low, math.Floor(power)), max(a.high, math.Ceil(power))}
		}
	}
	return a
}

func (a axis) x(ratio float64) float64 {
	return namesWidth + margin + plotWidth*(math.Log2(ratio)-a.low)/(a.high-a.low)
}

// chart draws each job's ratio as a bar that starts at 1, with the best of each group first. The SVG has a background
// of its own, so that it reads on a light page and on a dark one.
func chart(results []result) string {
	const title = "How many times as fast Sluice is as the fastest peer"
	const width = namesWidth + plotWidth + 2*margin
	a, y := axisFor(results), plotTop
	var rows strings.Builder
	for _, group := range groups(results) {
		y += rowHeight + 4
		fmt.Fprintf(&rows, `<text x="10" y="%d" font-weight="bold">%s: geometric mean %s</text>`+"\n",
			y-4, group[0].group, formatRatio(geometricMean(group)))
		slices.SortStableFunc(group, func(a, b result) int { return byRatio(b, a) })
		for _, r := range group {
			rows.WriteString(a.bar(r, y))
			y += rowHeight
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" `+
		`font-family="sans-serif" font-size="11" fill="#333">
<title>%[3]s</title>
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="10" y="20" font-size="14" font-weight="bold">%[3]s</text>
%s%s</svg>
`, width, y+10, title, a.lines(y), rows.String())
}

// lines draws a line at each power of two. Those at 1 and 2 stand out.
func (a axis) lines(bottom int) string {
	var svg strings.Builder
	for power := a.low; power <= a.high; power++ {
		ratio, colour := math.Exp2(power), "#e4e4e4"
		if ratio == 1 || ratio == 2 {
			colour = "#888"
		}
		fmt.Fprintf(&svg, `<path d="M%.0f %d V%d" stroke="%s"/>`, a.x(ratio), plotTop, bottom, colour)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d" text-anchor="middle">%g×</text>`+"\n", a.x(ratio), plotTop-5, ratio)
	}
	return svg.String()
}

// bar draws one job's row, whose top is at y.
func (a axis) bar(r result, y int) string {
	text := func(x float64, anchor, words string) string {
		return fmt.Sprintf(`<text x="%.0f" y="%d" text-anchor="%s">%s</text>`, x, y+rowHeight-4, anchor, words)
	}
	name, ratio := text(namesWidth, "end", r.name), r.ratio()
	if math.IsNaN(ratio) {
		return name + text(a.x(1)+4, "start", "failed") + "\n"
	}
	left, right := a.x(min(ratio, 1)), a.x(max(ratio, 1))
	colour, label := "#1f77d0", text(right+4, "start", formatRatio(ratio))
	switch {
	case ratio < 1:
		colour, label = "#d9662b", text(left-4, "end", formatRatio(ratio))
	case ratio < 2:
		colour = "#8fbbe8"
	}
	return fmt.Sprintf(`%s<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>%s`+"\n",
		name, left, y+2, right-left, rowHeight-4, colour, label)
}
