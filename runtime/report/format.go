package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Figure is one of a step's [Counts], under its JSON key.
type Figure struct {
	Name string
	Rows int64
}

// Figures lists the counts in the order of their equation.
func (c Counts) Figures() []Figure {
	return []Figure{
		{"read", c.Read}, {"added", c.Added}, {"written", c.Written},
		{"rejected", c.Rejected}, {"filtered", c.Filtered}, {"merged", c.Merged}, {"held", c.Held},
	}
}

// FiguresInUse names the columns of a table of steps: read, written and rejected, and any other that is not all zeros.
func FiguresInUse(steps []Step) (names []string) {
	for i, always := range (Counts{Read: 1, Written: 1, Rejected: 1}).Figures() {
		if always.Rows != 0 || slices.ContainsFunc(steps, func(s Step) bool { return s.Figures()[i].Rows != 0 }) {
			names = append(names, always.Name)
		}
	}
	return names
}

// SlowestStage returns the index of the bottleneck, whose name may recur in other phases; -1 if there are no stages.
func (r *Run) SlowestStage() int {
	slowest := -1
	for i, stage := range r.Stages {
		if slowest < 0 || stage.Seconds > r.Stages[slowest].Seconds {
			slowest = i
		}
	}
	return slowest
}

// mostStages is how many stages a table shows.
const mostStages = 12

// MainStages returns the indexes of the longest stages, in the order in which they ran.
func (r *Run) MainStages() []int {
	indexes := make([]int, len(r.Stages))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(r.Stages[b].Seconds, r.Stages[a].Seconds) })
	return slices.Sorted(slices.Values(indexes[:min(len(indexes), mostStages)]))
}

// ShareOf returns a stage's part of the time of all stages, from 0 to 1.
func (r *Run) ShareOf(stage Stage) float64 {
	var total float64
	for _, s := range r.Stages {
		total += s.Seconds
	}
	if total == 0 {
		return 0
	}
	return stage.Seconds / total
}

// Count formats a number for a person: 1,234,567.
func Count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Plural formats a number of things: 1 row, 2,000 rows.
func Plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Bytes formats a size: 512 B, 1.5 MiB.
func Bytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	size, prefixes := float64(n)/1024, "KMGTPE"
	for size >= 1023.95 {
		size, prefixes = size/1024, prefixes[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, prefixes[0])
}

// Seconds formats a time: 12 ms, 1.25 s, 3m5s.
func Seconds(seconds float64) string {
	switch {
	case seconds < 0.9995:
		return fmt.Sprintf("%.0f ms", 1000*seconds)
	case seconds < 60:
		return fmt.Sprintf("%.2f s", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

// Some lists the first few of some names, and counts the rest.
func Some(names []string) string {
	const most = 10
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

const largestSize = 1 << 60

// ParseBytes reads a size such as 256MiB or 1.5GB. K, M, G and T alone are powers of 1024, as for Java and Docker.
func ParseBytes(text string) (int64, error) {
	end := strings.LastIndexAny(text, "0123456789") + 1
	number, err := strconv.ParseFloat(text[:end], 64)
	bytes := number * unit(strings.ToUpper(strings.TrimSpace(text[end:])))
	if err != nil || strings.Trim(text[:end], "0123456789.") != "" || bytes < 1 || bytes > largestSize {
		return 0, errors.New("give a size with its unit, such as 256MiB or 2GB")
	}
	return int64(bytes), nil
}

// unit returns 0 for an unknown unit, and for none: a bare 256 is more likely a slip than 256 bytes.
func unit(name string) float64 {
	if name == "B" {
		return 1
	}
	for i, prefix := range []string{"K", "M", "G", "T"} {
		switch name {
		case prefix, prefix + "I", prefix + "IB":
			return math.Pow(1024, float64(i+1))
		case prefix + "B":
			return math.Pow(1000, float64(i+1))
		}
	}
	return 0
}
