package json

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// SampleResult is the top of a file, as far as it can be made out with no fields declared.
type SampleResult struct {
	// Header holds the path of each value, in order of first appearance. An array is one value.
	Header []string
	// Rows holds a text for each path, which is empty for a null. Malformed records are left out.
	Rows [][]string
	// Strings says, for each path, whether any of its values was a JSON string.
	Strings []bool
	// Whole says that no record was left unread.
	Whole bool
	// InArray says that the records are the elements of an array.
	InArray bool
	// Arrays lists the arrays of objects in the first record.
	Arrays []SampleArray
}

// SampleArray is an array of objects, which may be the rows.
type SampleArray struct {
	// Filter gives the array to jq. Column is its place in Header.
	Filter string
	Column int
	// InEnvelope says that the keys are those that an API puts around its rows.
	InEnvelope bool
}

// Sample reads up to a number of a file's records. Of a glob it reads the first file.
func Sample(from spec.Input, rows int) (SampleResult, error) {
	var sample SampleResult
	file, err := inputs.FirstOf(from)
	if err != nil {
		return sample, err
	}
	stream, err := file.Open(context.Background(), os.Stdin)
	if err != nil {
		return sample, err
	}
	defer stream.Close()
	s, err := newSource(file.Name(), stream)
	if err != nil {
		return sample, err
	}

	var records [][]leaf
	p, tried := newParser(newPaths(nil)), 0
	for text, err := range s.records() {
		if err != nil {
			return sample, err
		}
		if p.parse(text) {
			records = append(records, leavesOf(text))
		}
		tried++
		if tried >= rows {
			break
		}
	}
	if !sample.tabulate(records) {
		return sample, engine.InputErrorf(s.Name, 0, "the records have more than the limit of 10,000 different keys")
	}
	sample.Whole, sample.InArray = tried < rows, s.isArray
	if sample.Header == nil {
		return sample, engine.InputErrorf(s.Name, 0, "the file is empty, or does not start with JSON objects")
	}
	for _, l := range records[0] {
		if l.holdsRecords() {
			array := SampleArray{s.filterFor(l), slices.Index(sample.Header, l.path), isEnvelope(l, records[0])}
			sample.Arrays = append(sample.Arrays, array)
		}
	}
	return sample, nil
}

// tabulate reports false if there are too many columns.
func (s *SampleResult) tabulate(records [][]leaf) bool {
	// A null in the place of an object is no column of its own.
	parents := map[string]bool{}
	for _, l := range slices.Concat(records...) {
		for i := range len(l.path) {
			if l.path[i] == '.' {
				parents[l.path[:i]] = true
			}
		}
	}
	columns := map[string]int{}
	for _, l := range slices.Concat(records...) {
		if _, seen := columns[l.path]; !seen && (l.kind != null || !parents[l.path]) {
			columns[l.path], s.Header = len(s.Header), append(s.Header, l.path)
		}
	}
	if len(s.Header) > inputs.MaxColumns {
		return false
	}
	s.Strings = make([]bool, len(s.Header))
	// Records with few keys in common would make a table of nearly nothing but nulls.
	const maxCells = 4 << 20
	for _, leaves := range records[:min(len(records), maxCells/max(len(s.Header), 1))] {
		row := make([]string, len(s.Header))
		for _, l := range leaves {
			if column := columns[l.path]; l.kind != null {
				row[column], s.Strings[column] = l.text, s.Strings[column] || l.kind == plainString
			}
		}
		s.Rows = append(s.Rows, row)
	}
	return true
}

// leaf is a value that is not an object. A string has been unescaped.
type leaf struct {
	path, text string
	kind       kind
	// filter is the path as jq takes it, in which a key such as odata.items stays whole.
	filter string
}

// leavesOf returns the values of a sound record, up to one more than the limit of columns.
func leavesOf(record string) (leaves []leaf) {
	p := newParser(newPaths(nil))
	p.text = record
	var walk func(at int, prefix, outer string) int
	walk = func(at int, prefix, outer string) int {
		for at = p.space(at + 1); p.peek(at) == '"' && len(leaves) <= inputs.MaxColumns; {
			end, _ := p.string(at)
			path, _ := appendUnescaped([]byte(prefix), record[at+1:end-1])
			key := record[at:end]
			at = p.space(p.space(end) + 1)
			if record[at] == '{' {
				if p.peek(p.space(at+1)) == '}' { // like a null, it is a column unless another record has keys in it
					leaves = append(leaves, leaf{path: string(path), kind: null})
				}
				at = walk(at, string(path)+".", outer+"."+key)
			} else {
				at = p.value(at, p.unlisted, 0)
				l := newLeaf(string(path), record, p.values[unwanted])
				if l.holdsRecords() {
					l.filter = outer + "." + key
				}
				leaves = append(leaves, l)
			}
			at = p.space(at)
			if p.peek(at) == ',' {
				at = p.space(at + 1)
			}
		}
		return at + 1
	}
	walk(0, "", "")
	return leaves
}

func newLeaf(path, record string, v span) leaf {
	text := record[v.start:v.end]
	if v.kind == escapedString {
		unescaped, _ := appendUnescaped(nil, text)
		return leaf{path: path, text: string(unescaped), kind: plainString}
	}
	return leaf{path: path, text: strings.Clone(text), kind: v.kind}
}
