package inputs

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Others tells of what a reader leaves out: other columns, and rows that a footer drops. A reader that embeds it is an
// [exchange.Surveyor], and so warns once, whatever the number of files and shards. Goroutines may share it.
type Others struct {
	run    *engine.Run
	step   int
	policy spec.OtherColumns

	mu sync.Mutex
	// files holds the first file, by name, that has each column. Of many columns it keeps the first, by name, since
	// the keys of JSON may be data, and all different.
	files map[string]string
	// dropped holds the place of each footer that seems to start with a row.
	dropped []string
}

// NewOthers returns the watch over the columns that no field of a reader reads.
func NewOthers(run *engine.Run, step int, input spec.Input) *Others {
	return &Others{run: run, step: step, policy: input.OtherColumns, files: map[string]string{}}
}

// Note takes the names of columns that no field reads. Its error ends the input at that line.
func (o *Others) Note(file string, line int64, names ...string) error {
	if o.policy == spec.FailOnOthers && len(names) > 0 {
		return engine.InputErrorf(file, line, "%s", unread(quoteAll(names)))
	}
	if o.policy == spec.WarnOfOthers {
		for _, name := range names {
			o.add(name, file)
		}
	}
	return nil
}

// NoteDroppedRow takes the first line of a footer, if that seems to be a row.
func (o *Others) NoteDroppedRow(file string, line int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dropped = append(o.dropped, fmt.Sprintf("line %d of %s", line, o.run.Params.MaskPath(file)))
}

func unread(columns []string) string {
	return "no field reads " + listSome(columns, mostNames, ", ") +
		"; declare a field for each, or set other_columns: ignore"
}

func (o *Others) add(name, file string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if first, known := o.files[name]; !known || file < first {
		o.files[strings.Clone(name)] = file
	}
	if len(o.files) > mostNames+1 {
		delete(o.files, slices.Max(slices.Collect(maps.Keys(o.files))))
	}
}

// Findings implements [exchange.Surveyor]. They are the places of dropped rows, an empty text, and pairs of a column
// and a file.
func (o *Others) Findings() []string {
	findings := append(slices.Clone(o.dropped), "")
	for _, name := range slices.Sorted(maps.Keys(o.files)) {
		findings = append(findings, name, o.run.Params.MaskPath(o.files[name]))
	}
	return findings
}

// Learn implements [exchange.Surveyor].
func (o *Others) Learn(findings []string) {
	end := slices.Index(findings, "")
	o.dropped = append(o.dropped, findings[:end]...)
	for pair := range slices.Chunk(findings[end+1:], 2) {
		o.add(pair[0], pair[1])
	}
}

// Conclude implements [exchange.Surveyor]. It gives the warnings.
func (o *Others) Conclude() {
	if o.dropped != nil {
		slices.Sort(o.dropped)
		o.run.Warnf(o.step, "footer has dropped what looks like a row, at %s; if a file may lack its footer, "+
			"set subtotals: skip in its place, or footer: 0 and drop such lines with a filter step",
			listSome(slices.Compact(o.dropped), mostNames, ", "))
	}
	var columns []string
	var file string
	for i, name := range slices.Sorted(maps.Keys(o.files)) {
		switch {
		case i == mostNames:
			columns[i-1] += ", and more"
		case o.files[name] == file:
			columns[i-1] = strings.TrimSuffix(columns[i-1], " in "+file)
			fallthrough
		default:
			file = o.files[name]
			columns = append(columns, fmt.Sprintf("%.60q in %s", name, file))
		}
	}
	if columns != nil {
		o.run.Warnf(o.step, "%s", unread(columns))
	}
}
