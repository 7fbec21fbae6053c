package draft

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/format/json"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func (p *Pipeline) readJSON() error {
	var tables []*table
	for i, f := range p.source.files {
		sample, err := json.Sample(f.Input, p.source.rowsPerFile())
		if err != nil {
			return err
		}
		if i == 0 && f.name() != p.source.unwrapped() {
			if array, found := wrappedRows(sample); found {
				return p.unwrap(sample, array)
			}
			if isByColumn(sample) {
				p.check("the file is one object that seems to hold a whole table, by column or by row number, " +
					`but is read as one row; export an object for each row, as pandas does with orient="records"`)
			}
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

// wrappedRows returns the longest array of objects, if the sample is one object or the pages of an API. The only
// element of an array is a row, if it has more than that in it.
func wrappedRows(sample json.SampleResult) (longest json.SampleArray, found bool) {
	first := sample.Rows[0]
	isAlone := len(sample.Rows) == 1 && (!sample.InArray || len(first) == 1)
	for _, array := range sample.Arrays {
		isNoArray := func(row []string) bool { return !strings.HasPrefix(row[array.Column], "[") }
		arePages := array.InEnvelope && !slices.ContainsFunc(sample.Rows, isNoArray)
		if (isAlone || arePages) && (!found || len(first[array.Column]) > len(first[longest.Column])) {
			longest, found = array, true
		}
	}
	return longest, found
}

var rowNumber = regexp.MustCompile(`^\d+\.|\.\d+$`)

// isByColumn reports whether a sample is one record of nothing but arrays or numbered keys, or with an array of arrays.
func isByColumn(sample json.SampleResult) bool {
	if len(sample.Rows) != 1 {
		return false
	}
	columns := 0
	for i, text := range sample.Rows[0] {
		inside, isArray := strings.CutPrefix(text, "[")
		isArray = isArray && !sample.Strings[i]
		switch {
		case isArray && strings.HasPrefix(strings.TrimSpace(inside), "["):
			return true
		case isArray, rowNumber.MatchString(sample.Header[i]):
			columns++
		}
	}
	return 2*columns > len(sample.Header)
}

func (s *source) unwrapped() string { return filepath.Join(s.scratch, "rows.json") }

// unwrap drafts from the rows in an array, which a reader takes only as a file of their own.
func (p *Pipeline) unwrap(sample json.SampleResult, array json.SampleArray) error {
	var all strings.Builder
	for _, row := range sample.Rows {
		all.WriteString(row[array.Column])
	}
	path, rows := sample.Header[array.Column], all.String()
	s, input := p.source, p.name+"_rows.jsonl"
	if err := os.WriteFile(s.unwrapped(), []byte(rows), 0o600); err != nil {
		return err
	}
	from := "UNPACKED_FILES"
	if first := s.files[0]; first.name() == s.given && first.CompressionOf(s.given) == "none" {
		from = "< " + shellWord(s.given)
	}
	s.files, s.unseen = []file{{spec.Input{Paths: []string{s.unwrapped()}}}}, 0
	p.params, p.options = []option{{key: "input", value: scalar(input)}}, nil
	var version string
	if longNumber.MatchString(rows) {
		version = " jq 1.7 or later, since older ones round long numbers"
	}
	p.set("path", "${input}", doubt("the rows are inside %s, and the keys around it are left out; unwrap them with%s: "+
		"jq -c %s %s > %s", excerpt(path), version, shellWord(array.Filter+"[]"), from, input))
	return p.readJSON()
}

var longNumber = regexp.MustCompile(`[:,[]\s*-?[\d.]{16}`)

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
