package draft

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"github.com/sluice-etl/sluice/runtime/format/charset"
	"github.com/sluice-etl/sluice/runtime/format/csv"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func (p *Pipeline) readCSV() error {
	samples, encodingOption, err := p.sampleTexts()
	if err != nil {
		return err
	}
	var texts []string
	for _, sample := range samples {
		texts = append(texts, sample.Start)
	}
	if problem := whyNoTable(texts[0]); problem != "" {
		return fmt.Errorf("%s: %s", p.source.files[0].name(), problem)
	}

	separator, r := cmp.Or(p.Separator, samples[0].Separator), remark{}
	if separator == "" {
		separator, r = findSeparator(texts[0])
	}
	if separator == "\t" || separator == "tab" || separator == `\t` {
		separator = "\t"
		p.set("separator", "tab", r)
	} else {
		p.set("separator", quoted(separator), r)
	}
	p.options = append(p.options, encodingOption...)
	options := p.findDialect(texts, separator)

	var grids []*grid
	for _, sample := range samples {
		g := &grid{whole: sample.Whole, separator: separator, text: sample.Start}
		g.records = recordsOf(sample.Start, options)
		if !p.source.cut {
			g.end = recordsOf(sample.End, options)
		}
		grids = append(grids, g)
	}
	if err := p.readGrids(grids); err != nil {
		return err
	}
	p.keepStrings(grids, options)
	return nil
}

func recordsOf(text string, options spec.ReadCSV) (records []record) {
	for r := range csv.Records(text, options) {
		records = append(records, record{line: r.Line, text: r.Text, cells: r.Cells})
	}
	return records
}

// sampleTexts returns the sample of each file in UTF-8, and the option that declares any other encoding.
func (p *Pipeline) sampleTexts() (samples []csv.SampleResult, options []option, err error) {
	var declared encoding.Encoding
	if name := unmarkedUTF16(p.source.start); name != "" {
		options = []option{{key: "encoding", value: name}}
		if declared, err = charset.Lookup(name); err != nil {
			return nil, nil, err
		}
	}
	lead := 0
	for _, f := range p.source.files {
		sample, err := csv.Sample(f.Input, declared, p.source.rowsPerFile()+topRecords)
		if err != nil {
			return nil, nil, err
		}
		samples, lead = append(samples, sample), lead+notUTF8(sample.Start)+notUTF8(sample.End)
	}
	if lead <= 0 || declared != nil {
		return samples, options, nil
	}
	decoder := charmap.Windows1252.NewDecoder()
	for i := range samples {
		samples[i].Start, _ = decoder.String(samples[i].Start) // it replaces a byte that has no meaning
		samples[i].End, _ = decoder.String(samples[i].End)
	}
	r := doubt("the file is not UTF-8; this is the commonest other encoding")
	return samples, []option{{"encoding", "windows-1252", r}}, nil
}

// notUTF8 returns by how many the lines that are not UTF-8 outnumber those that are, and are not ASCII.
func notUTF8(text string) (lead int) {
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) {
			lead++
		} else if utf8.RuneCountInString(line) < len(line) {
			lead--
		}
	}
	return lead
}

// unmarkedUTF16 returns the encoding of a text in which every other byte is mostly zero, unless it has a mark.
func unmarkedUTF16(start []byte) string {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(start, []byte("\xFF\xFE")), bytes.HasPrefix(start, []byte("\xFE\xFF")):
	case zeros[1] > len(start)/3 && zeros[0] < len(start)/50+1:
		return "utf-16"
	case zeros[0] > len(start)/3 && zeros[1] < len(start)/50+1:
		return "utf-16be"
	}
	return ""
}

var (
	markup   = regexp.MustCompile(`(?i)^\s*<(\?xml|!doctype|!--|html|table|\w+[^<>\n]*>\s*<)`)
	controls = regexp.MustCompile(`[\x02-\x08\x0E-\x19]|\x00\x00`)
)

// whyNoTable says what a text is, if that shows that it is no table.
func whyNoTable(text string) string {
	const remedy = ", and not a table; export it as CSV, JSON, Parquet or xlsx"
	start := text[:min(len(text), 4<<10)]
	switch {
	case strings.HasPrefix(start, "%PDF-"):
		return "this is a PDF document" + remedy
	case markup.MatchString(start):
		return "this is HTML or XML" + remedy
	case len(controls.FindAllString(start, -1)) > len(start)/100:
		return "this is binary data" + remedy
	case strings.Trim(text, " \t\r\n,;|") == "":
		return "the file is empty"
	}
	return ""
}

// isProse reports whether the records of one column are sentences, or columns that blanks line up.
func isProse(records []record) bool {
	wordy := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return len(strings.Fields(r.text)) < 3 })
	return 2*len(wordy) > len(records)
}
