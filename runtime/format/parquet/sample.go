package parquet

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/format/rowpath"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// SampleColumn is a column of a file, and the type that holds its values.
type SampleColumn struct {
	Name string
	Type spec.Type
	// Unreadable says what the column is, such as "an interval", if no type holds it.
	Unreadable string
	// Nested says what it is, such as "a list", if it is read as JSON text.
	Nested string
	// Records is set for a list of structs in the row itself.
	Records *SampleList
	// LikeText marks bytes that seem to be text. Older writers do not mark text as such.
	LikeText bool
	// Local marks a timestamp that names no zone.
	Local bool
}

// SampleList is a list whose elements may be the rows.
type SampleList struct {
	// Size is the bytes that it takes in the file.
	Size int64
	// AnyEmpty says that one of its first parents has no elements.
	AnyEmpty bool
}

// Sample lists the columns that a file has under a path of rows. Of a glob it reads the first file.
func Sample(from spec.Input, rows rowpath.Path) ([]SampleColumn, error) {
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
	o, err := newOutline(file, rows)
	if err != nil {
		return nil, inputs.Failure(input.Name(), err)
	}

	var sample []SampleColumn
	for _, t := range o.targets(nil) {
		column := SampleColumn{Name: t.name, Type: spec.Type{Kind: spec.String}, Unreadable: t.unreadable(file)}
		if c := &file.Columns[t.node.First]; t.node.Kind == pages.Leaf && column.Unreadable == "" {
			column.Type, column.Local = typeOf(c), c.Local
			column.LikeText = c.Bare && startsWithText(file, t.node.First)
		}
		column.Nested = kindNames[t.node.Kind]
		if t.level == len(rows) && t.node.Kind == pages.List && t.node.Members[0].Kind == pages.Struct {
			column.Records = sampleList(file, t.node)
		}
		sample = append(sample, column)
	}
	return sample, nil
}

// sampleList leaves damage for the reader to report.
func sampleList(file *pages.File, n *pages.Node) *SampleList {
	const sampledEntries = 100_000
	var list SampleList
	var decoder pages.Decoder
	var filled pages.Presence
	entries := 0
	for group := range file.Rows {
		for column := n.First; column < n.End; column++ {
			list.Size += file.StoredSize(group, column)
		}
		chunk, err := file.Chunk(group, n.First)
		for err == nil && chunk.Left() > 0 && entries < sampledEntries {
			p := pages.Page{Wanted: pages.OnlyLevels}
			if err = chunk.Next(&p); err != nil || p.Dictionary {
				continue
			}
			if err = decoder.Decode(&p); err == nil {
				list.AnyEmpty = list.AnyEmpty || p.MarkFrom(n.Defined+1, &filled) < p.Count
				entries += p.Count
			}
		}
	}
	return &list
}

func typeOf(c *pages.Column) spec.Type {
	switch {
	case c.Meaning == pages.Unsigned && c.Storage == format.Int64:
		return spec.Type{Kind: spec.Decimal, Precision: 20}
	case c.Meaning == pages.Int, c.Meaning == pages.Unsigned:
		return spec.Type{Kind: spec.Int}
	case c.Meaning == pages.Decimal && c.Precision <= spec.MaxDigits:
		return spec.Type{Kind: spec.Decimal, Precision: max(c.Precision, 1), Scale: c.Scale}
	case c.Bare:
		return spec.Type{Kind: spec.Bytes}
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

// startsWithText reports whether a column's first page is UTF-8, and has no control characters but white space.
func startsWithText(file *pages.File, column int) bool {
	group := slices.IndexFunc(file.Rows, func(rows int64) bool { return rows > 0 })
	if group < 0 {
		return false
	}
	var first pages.Page
	chunk, err := file.Chunk(group, column)
	return err == nil && chunk.Next(&first) == nil && new(pages.Decoder).Decode(&first) == nil &&
		!slices.ContainsFunc(first.Texts, func(text string) bool {
			return notUTF8(text) || strings.ContainsFunc(text, isControl)
		})
}

func isControl(r rune) bool { return r < ' ' && !unicode.IsSpace(r) }
