package parquet

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// SampleColumn is a column of a file, and the type that holds its values.
type SampleColumn struct {
	Name string
	Type spec.Type
	// Unreadable says what the column is, such as "a list or a map", if no type holds it.
	Unreadable string
	// Local marks a timestamp that names no zone.
	Local bool
}

// Sample lists the columns of a file. Of a glob it reads the first file.
func Sample(from spec.Input) ([]SampleColumn, error) {
	input, err := inputs.FirstOf(from)
	if err != nil {
		return nil, err
	}
	stream, err := input.Open(context.Background(), os.Stdin)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	content, size := stream.Regular, stream.Size
	if stream.Regular == nil {
		whole, err := io.ReadAll(stream)
		if err != nil {
			return nil, inputs.Failure(input.Name(), err)
		}
		content, size = bytes.NewReader(whole), int64(len(whole))
	}
	file, err := pages.Open(content, size)
	if err != nil {
		return nil, inputs.Failure(input.Name(), err)
	}

	var sample []SampleColumn
	_, columns := columnNames(file)
	for _, i := range columns {
		c := &file.Columns[i]
		column := SampleColumn{c.Name, typeOf(c), c.Unreadable, c.Local}
		if c.Unreadable == "" && c.Bare && !startsWithText(file, i) {
			column.Type.Kind = spec.Bytes
		}
		sample = append(sample, column)
	}
	return sample, nil
}

func typeOf(c *pages.Column) spec.Type {
	switch {
	case c.Meaning == pages.Unsigned && c.Storage == format.Int64:
		return spec.Type{Kind: spec.Decimal, Precision: 20}
	case c.Meaning == pages.Int, c.Meaning == pages.Unsigned:
		return spec.Type{Kind: spec.Int}
	case c.Meaning == pages.Decimal && c.Precision <= spec.MaxDigits:
		return spec.Type{Kind: spec.Decimal, Precision: max(c.Precision, 1), Scale: c.Scale}
	case c.Meaning == pages.Float:
		return spec.Type{Kind: spec.Float}
	case c.Meaning == pages.Bool:
		return spec.Type{Kind: spec.Bool}
	case c.Meaning == pages.Date:
		return spec.Type{Kind: spec.Date}
	case c.Meaning == pages.Timestamp:
		return spec.Type{Kind: spec.Timestamp}
	}
	return spec.Type{Kind: spec.String}
}

// startsWithText reports whether a column's first page is UTF-8. Older writers do not mark text as such.
// A page that cannot be read passes, and the run says what is wrong with it.
func startsWithText(file *pages.File, column int) bool {
	group := slices.IndexFunc(file.Rows, func(rows int64) bool { return rows > 0 })
	if group < 0 {
		return true
	}
	var first pages.Page
	chunk, err := file.Chunk(group, column)
	return err != nil || chunk.Next(&first) != nil || new(pages.Decoder).Decode(&first) != nil ||
		!slices.ContainsFunc(first.Texts, notUTF8)
}
