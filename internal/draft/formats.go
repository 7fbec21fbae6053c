package draft

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/sluice-etl/sluice/runtime/csv"
	"github.com/sluice-etl/sluice/runtime/json"
	"github.com/sluice-etl/sluice/runtime/parquet"
	"github.com/sluice-etl/sluice/runtime/spec"
	_ "github.com/sluice-etl/sluice/runtime/unpack/bzip2" // a sample may be packed in any way that a reader takes
	_ "github.com/sluice-etl/sluice/runtime/unpack/zip"
	_ "github.com/sluice-etl/sluice/runtime/unpack/zstd"
	"github.com/sluice-etl/sluice/runtime/xlsx"
)

// sampleRows is how much of a file decides its types.
const sampleRows = 20_000

func (p *Pipeline) readCSV(path string) error {
	sample, err := csv.Sample(path, sampleRows)
	if err != nil {
		return err
	}
	if header := strings.Join(sample.Header, ""); strings.ContainsAny(header, "\x00\x01\x02\x03\x04\x15") {
		return fmt.Errorf("%s: this is not text, or is UTF-16 without a byte-order mark; the name of a Parquet file or a workbook must end in .parquet or .xlsx", path)
	} else if strings.HasPrefix(header, `{"`) || strings.HasPrefix(header, "[{") || header == "[" {
		return fmt.Errorf("%s: this looks like JSON, whose name must end in .json, .jsonl or .ndjson", path)
	}
	p.reader = "read_csv"
	if sample.Compression != "" {
		p.options = append(p.options, option{key: "compression", value: sample.Compression})
	}
	separator := quoted(sample.Separator)
	if sample.Separator == "\t" {
		separator = "tab"
	}
	p.options = append(p.options, option{key: "separator", value: separator})
	if sample.NeedsEncoding && decodeWindows1252(append([][]string{sample.Header}, sample.Rows...)) {
		p.options = append(p.options, option{"encoding", "windows-1252", doubt("the file is not UTF-8; this is the commonest other encoding")})
	}
	t := newTable(sample.Header, sample.Rows, func(int) origin { return anyText })
	t.semicolons = sample.Separator == ";"
	p.readTable(t, sample.HeaderLine)
	return nil
}

// decodeWindows1252 turns cells into UTF-8, unless they are mostly that already and only a few are damaged.
func decodeWindows1252(rows [][]string) bool {
	lead := 0
	for _, cell := range slices.Concat(rows...) {
		if !utf8.ValidString(cell) {
			lead++
		} else if utf8.RuneCountInString(cell) < len(cell) {
			lead--
		}
	}
	if lead <= 0 {
		return false
	}
	decoder := charmap.Windows1252.NewDecoder()
	for _, row := range rows {
		for i := range row {
			row[i], _ = decoder.String(row[i]) // every byte has a meaning
		}
	}
	return true
}

func (p *Pipeline) readXLSX(path string) error {
	sample, err := xlsx.Sample(path, sampleRows)
	if err != nil {
		return err
	}
	p.reader = "read_xlsx"
	sheet := option{key: "sheet", value: scalar(strings.ReplaceAll(sample.Sheet, "${", "$${"))}
	if len(sample.Rows) == 0 {
		sheet.remark = doubt("this first sheet has no rows; to draft from another, move that one to the front")
	}
	p.options = append(p.options, sheet)
	p.readTable(newTable(sample.Header, sample.Rows, func(column int) origin {
		if sample.Strings[column] {
			return anyText
		}
		return native
	}), sample.HeaderLine)
	return nil
}

func (p *Pipeline) readJSON(path string) error {
	sample, err := json.Sample(path, sampleRows)
	if err != nil {
		return err
	}
	t := newTable(sample.Header, sample.Rows, func(column int) origin {
		if sample.Strings[column] {
			return quotedText
		}
		return native
	})
	p.reader, p.basis = "read_json", t.basis()
	p.fields, _ = t.guess()
	p.nameFields(false)
	return nil
}

func (p *Pipeline) readParquet(path string) error {
	columns, err := parquet.Sample(path)
	if err != nil {
		return err
	}
	p.reader, p.basis = "read_parquet", "the schema of a sample"
	for _, c := range columns {
		if c.Unreadable != "" {
			p.omissions = append(p.omissions, fmt.Sprintf("column %q is left out: it is %s", c.Name, c.Unreadable))
		} else {
			p.fields = append(p.fields, field{Field: spec.Field{Column: c.Name, Type: c.Type}})
		}
	}
	p.dropUnnamed()
	p.nameFields(true)
	return nil
}
