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

// Others applies other_columns. A reader that embeds it is an [exchange.Surveyor], and so warns once, whatever the
// number of files and shards. Goroutines may share it.
type Others struct {
	run    *engine.Run
	step   int
	policy spec.OtherColumns

	mu sync.Mutex
	// files holds the first file, by name, that has each column. Of many columns it keeps the first, by name, since
	// the keys of JSON may be data, and all different.
	files map[string]string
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

// Findings implements [exchange.Surveyor]. They are pairs of a column and a file.
func (o *Others) Findings() (findings []string) {
	for _, name := range slices.Sorted(maps.Keys(o.files)) {
		findings = append(findings, name, o.run.Params.MaskPath(o.files[name]))
	}
	return findings
}

// Learn implements [exchange.Surveyor].
func (o *Others) Learn(findings []string) {
	for pair := range slices.Chunk(findings, 2) {
		o.add(pair[0], pair[1])
	}
}

// Conclude implements [exchange.Surveyor]. It gives the warning.
func (o *Others) Conclude() {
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
