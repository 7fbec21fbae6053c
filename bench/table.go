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

// groups cuts the results where the group changes.
func groups(results []result) (cut [][]result) {
	for i, r := range results {
		if i == 0 || results[i-1].group != r.group {
			cut = append(cut, nil)
		}
		cut[len(cut)-1] = append(cut[len(cut)-1], r)
	}
	return cut
}

func geometricMean(results []result) float64 {
	var logs float64
	for _, r := range results {
		logs += math.Log(r.ratio())
	}
	return math.Exp(logs / float64(len(results)))
}

// byRatio puts the worst result first. One that has no ratio comes before all others.
func byRatio(a, b result) int { return cmp.Compare(a.ratio(), b.ratio()) }

// markdown returns the table. Each group ends with its geometric mean, and the table with the mean and the worst of all
// jobs but the controls.
func markdown(results []result) string {
	var table strings.Builder
	table.WriteString("| Job | Sluice | DuckDB | Polars or client | Codec or server alone | Ratio |\n")
	table.WriteString("|---|--:|--:|--:|--:|--:|\n")
	summary := func(label string, ratio float64) {
		fmt.Fprintf(&table, "| **%s** | | | | | **%s** |\n", label, formatRatio(ratio))
	}
	var counted []result
	for _, group := range groups(results) {
		for _, r := range group {
			if r.failed {
				fmt.Fprintf(&table, "| `%s` | failed | | | | |\n", r.name)
				continue
			}
			fmt.Fprintf(&table, "| `%s` | %s | %s | %s | %s | %s |\n",
				r.name, r.of(sluice), r.of(duckdb), r.fastest(isOtherPeer), r.of(floor), formatRatio(r.ratio()))
		}
		summary(fmt.Sprintf("geometric mean of %d in `%s`", len(group), group[0].group), geometricMean(group))
		if group[0].group != controls {
			counted = append(counted, group...)
		}
	}
	if len(counted) > 0 {
		summary(fmt.Sprintf("geometric mean of all %d, without controls", len(counted)), geometricMean(counted))
		worst := slices.MinFunc(counted, byRatio)
		summary("the worst of them, `"+worst.name+"`", worst.ratio())
	}
	return table.String()
}
