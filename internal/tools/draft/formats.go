package draft

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/json"
	"github.com/sluice-etl/sluice/runtime/format/xlsx"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// joinTables makes one of those of the files, of which any but the first may be nil.
func (p *Pipeline) joinTables(tables []*table, byPosition bool) *table {
	s, t := p.source, tables[0]
	var alike []file
	for i, other := range tables {
		switch {
		case other == nil:
		case i == 0, (!byPosition || len(other.columns) == len(t.columns)) && t.join(other, p.reader != "read_json"):
			alike = append(alike, s.files[i])
		default:
			s.strangers = append(s.strangers, s.files[i].name())
		}
	}
	s.files = alike
	if !byPosition && (s.unseen > 0 || t.partial && p.reader == "read_json") {
		p.set("other_columns", "warn", note("the sample may not have shown every column"))
	}
	return t
}

// readTables drafts the fields from the table of each file.
func (p *Pipeline) readTables(tables []*table, byPosition bool) {
	t := p.joinTables(tables, byPosition)
	p.basis, t.zone = t.basis(), p.zone
	fields := slices.Repeat([]field{textField(remark{})}, len(t.columns))
	if !p.AsText {
		var marks []option
		fields, marks = t.guess()
		p.options = append(p.options, marks...)
	}
	var local []string
	for i, c := range t.columns {
		if fields[i].Type.Kind == spec.Timestamp && c.hasLocalTimes() {
			local = append(local, cmp.Or(c.label, c.name, fmt.Sprint("column ", i+1)))
		}
	}
	p.setZone(local)
	p.bindFields(t, fields, byPosition)
}

// setZone takes the columns whose times name no zone.
func (p *Pipeline) setZone(local []string) {
	if p.Timezone != "" {
		p.set("timezone", scalar(p.Timezone), remark{})
	} else if local != nil {
		const words = "the times of %s name no zone; if they are local, write theirs, such as Europe/Paris"
		p.set("timezone", "UTC", doubt(words, listSome(local)))
	}
}

// bindFields gives the field of each column its name, and what finds that column.
func (p *Pipeline) bindFields(t *table, fields []field, byPosition bool) {
	for i, c := range t.columns {
		f := fields[i]
		f.label = c.label
		if !byPosition {
			f.Column, f.Position, f.Optional = c.name, c.position, c.optional
		}
		if c.optional {
			f.remark = f.and(note("some files lack it"))
		}
		if !byPosition && c.name == "" {
			if c.position == 0 || c.cells != nil && strings.Join(c.cells, "") == "" {
				p.check("column %d is left out: it has no name, and no value that a field could read", i+1)
				continue
			}
			f.Column = " "
		}
		p.fields = append(p.fields, f)
	}
	p.nameFields(p.reader != "read_json")
}

func (p *Pipeline) readXLSX() error {
	first, named, err := p.chooseSheet()
	if err != nil {
		return err
	}
	grids, alike := []*grid{gridOf(first)}, true
	for _, f := range p.source.files[1:] {
		sample, err := p.sampleSheet(f, named)
		if err != nil {
			return err
		}
		grids, alike = append(grids, gridOf(sample)), alike && sample.Sheet == first.Sheet
	}
	var r remark
	if first.Others != nil && p.Sheet == "" {
		r = doubt("the workbook also has %s; to read another sheet, draft again with --sheet", listSome(first.Others))
	}
	if alike {
		p.set("sheet", scalar(spec.Escape(first.Sheet)), r)
	} else if r.doubt {
		p.check("%s", r.text)
	}
	return p.readGrids(grids)
}

func (p *Pipeline) sampleSheet(f file, sheet string) (xlsx.SampleResult, error) {
	return xlsx.Sample(spec.ReadXLSX{Input: f.Input, Sheet: sheet}, p.source.rowsPerFile()+topRecords)
}

// chooseSheet returns the sheet that was asked for, or else the first with a table. Named is empty if a reader would
// take that one by itself.
func (p *Pipeline) chooseSheet() (_ xlsx.SampleResult, named string, _ error) {
	hasTable := func(s xlsx.SampleResult) bool {
		return len(s.Start) > 1 && slices.ContainsFunc(s.Start, func(r xlsx.SampleRow) bool { return len(r.Cells) > 1 })
	}
	best, err := p.sampleSheet(p.source.files[0], p.Sheet)
	if err != nil || p.Sheet != "" || hasTable(best) {
		return best, p.Sheet, err
	}
	const mostTried = 20
	for _, name := range best.Others[:min(len(best.Others), mostTried)] {
		other, err := p.sampleSheet(p.source.files[0], name)
		if err != nil || hasTable(other) {
			return other, name, err
		}
		if len(other.Start) > len(best.Start) {
			best, named = other, name
		}
	}
	return best, named, nil
}

func gridOf(sample xlsx.SampleResult) *grid {
	recordsOf := func(rows []xlsx.SampleRow) (records []record) {
		for _, r := range rows {
			records = append(records, record{r.Line, strings.Join(r.Cells, ","), r.Cells, r.IsText, r.Totals})
		}
		return records
	}
	return &grid{whole: sample.Whole, records: recordsOf(sample.Start), end: recordsOf(sample.End)}
}

func (p *Pipeline) readJSON() error {
	var tables []*table
	for i, f := range p.source.files {
		sample, err := json.Sample(f.Input, p.source.rowsPerFile())
		if err != nil {
			return err
		}
		if at := wrappedRows(sample); i == 0 && at >= 0 && p.source.files[0].name() != p.source.unwrapped() {
			return p.unwrap(sample.Header[at], sample.Rows[0][at])
		}
		t := &table{rows: len(sample.Rows), partial: !sample.Whole}
		for at, name := range sample.Header {
			c := column{name: name}
			if sample.Strings[at] {
				c.origin = quotedText
			}
			for _, row := range sample.Rows {
				c.cells = append(c.cells, row[at])
			}
			t.columns = append(t.columns, c)
		}
		tables = append(tables, t)
	}
	p.readTables(tables, false)
	return nil
}

var arrayOfObjects = regexp.MustCompile(`^\[\s*\{\s*"`)

// wrappedRows returns the column of the longest array of objects, if the sample is one record that has any, or -1.
func wrappedRows(sample json.SampleResult) int {
	at := -1
	if len(sample.Rows) != 1 {
		return at
	}
	for i, text := range sample.Rows[0] {
		if !sample.Strings[i] && arrayOfObjects.MatchString(text) && (at < 0 || len(text) > len(sample.Rows[0][at])) {
			at = i
		}
	}
	return at
}

func (s *source) unwrapped() string { return filepath.Join(s.scratch, "rows.json") }

// unwrap drafts from the rows in an array, which a reader takes only as a file of their own.
func (p *Pipeline) unwrap(path, rows string) error {
	s, input := p.source, p.name+"_rows.jsonl"
	if err := os.WriteFile(s.unwrapped(), []byte(rows), 0o600); err != nil {
		return err
	}
	from := "UNPACKED_FILES"
	if first := s.files[0]; first.name() == s.given && first.CompressionOf(s.given) == "none" {
		from = "< " + shellWord(s.given)
	}
	var filter string
	for key := range strings.SplitSeq(path, ".") {
		filter += "." + quoted(key)
	}
	s.files, s.unseen = []file{{spec.Input{Paths: []string{s.unwrapped()}}}}, 0
	p.params, p.options = []option{{key: "input", value: scalar(input)}}, nil
	var version string
	if longNumber.MatchString(rows) {
		version = " jq 1.7 or later, since older ones round long numbers"
	}
	p.set("path", "${input}", doubt("the rows are inside %s, and the keys around it are left out; unwrap them with%s: "+
		"jq -c %s %s > %s", excerpt(path), version, shellWord(filter+"[]"), from, input))
	return p.readJSON()
}

var longNumber = regexp.MustCompile(`[:,[]\s*-?[\d.]{16}`)

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
