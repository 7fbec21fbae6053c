//go:build unix

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// figures sums up the runs of one contender. Its zero value stands for none.
type figures struct {
	tool string
	measure
}

// fastest returns the figures of the fastest of the tools that a function chooses.
func (r result) fastest(chosen func(tool string) bool) (best figures) {
	for _, c := range r.contenders {
		if m := summarize(c.runs); chosen(c.tool) && (best.tool == "" || m.time < best.time) {
			best = figures{c.tool, m}
		}
	}
	return best
}

func (r result) of(tool string) figures { return r.fastest(func(t string) bool { return t == tool }) }

func isPeer(tool string) bool      { return tool != sluice && tool != floor }
func isOtherPeer(tool string) bool { return isPeer(tool) && tool != duckdb }

// ratio is the fastest peer's time over Sluice's. It is NaN if there is none, and so is then the mean.
func (r result) ratio() float64 {
	if r.failed || r.fastest(isPeer).tool == "" {
		return math.NaN()
	}
	return r.fastest(isPeer).time.Seconds() / r.of(sluice).time.Seconds()
}

func (f figures) String() string {
	if f.tool == "" {
		return "-"
	}
	if f.tool == floor {
		return fmt.Sprintf("%.3f s", f.time.Seconds())
	}
	cell := fmt.Sprintf("%.3f s, %d MiB, %s", f.time.Seconds(), f.peak>>20, report.Bytes(f.size))
	if isOtherPeer(f.tool) {
		cell += " (" + strings.TrimPrefix(f.tool, "Polars ") + ")"
	}
	return cell
}

func formatRatio(ratio float64) string {
	if math.IsNaN(ratio) {
		return "-"
	}
	return fmt.Sprintf("%.2f", ratio)
}

// markdown returns the table. The jobs of a group are next to each other, and are followed by their geometric mean.
func markdown(results []result) string {
	var table strings.Builder
	table.WriteString("| Job | Sluice | DuckDB | Polars or client | Codec or server alone | Ratio |\n")
	table.WriteString("|---|--:|--:|--:|--:|--:|\n")
	var logs, count float64
	for i, r := range results {
		if r.failed {
			fmt.Fprintf(&table, "| `%s` | failed | | | | |\n", r.name)
		} else {
			fmt.Fprintf(&table, "| `%s` | %s | %s | %s | %s | %s |\n",
				r.name, r.of(sluice), r.of(duckdb), r.fastest(isOtherPeer), r.of(floor), formatRatio(r.ratio()))
		}
		logs, count = logs+math.Log(r.ratio()), count+1
		if i+1 == len(results) || results[i+1].group != r.group {
			fmt.Fprintf(&table, "| **geometric mean of %.0f in `%s`** | | | | | **%s** |\n",
				count, r.group, formatRatio(math.Exp(logs/count)))
			logs, count = 0, 0
		}
	}
	return table.String()
}

// chart draws the median times as an SVG bar chart, which reads on a light page and on a dark one.
func chart(results []result) string {
	const left, barsWidth, barHeight, jobHeight = 135, 480, 14, 58
	colours := []string{"#1f77d0", "#999", "#bbb"}
	var bars [][]figures
	for _, r := range results {
		bars = append(bars, []figures{r.of(sluice), r.of(duckdb), r.fastest(isOtherPeer)})
	}
	longest := slices.MaxFunc(slices.Concat(bars...), func(a, b figures) int { return cmp.Compare(a.time, b.time) })
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" `+
		`font-family="sans-serif" font-size="12" fill="#777">`+"\n", left+barsWidth+110, jobHeight*len(results))
	svg.WriteString("<title>Seconds for each job; shorter is faster</title>\n")
	for i, r := range results {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end" font-size="14" font-weight="bold">%s</text>`+"\n",
			left-10, i*jobHeight+2*barHeight, r.name)
		for j, bar := range bars[i] {
			if bar.tool == "" {
				continue
			}
			name, _, _ := strings.Cut(bar.tool, " ")
			y, width := i*jobHeight+j*(barHeight+2), barsWidth*bar.time.Seconds()/longest.time.Seconds()
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/>`+
				`<text x="%.0f" y="%d">%s %.2f s</text>`+"\n",
				left, y, width, barHeight, colours[j], left+width+6, y+barHeight-3, name, bar.time.Seconds())
		}
	}
	return svg.String() + "</svg>\n"
}
