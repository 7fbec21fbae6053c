package pages

import (
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// storedStatistics leaves out the older minimum and maximum, which writers worked out in the wrong order for texts.
type storedStatistics struct {
	NullCount thrift.Null[int64] `thrift:"3,optional"`
	MaxValue  []byte             `thrift:"5,optional"`
	MinValue  []byte             `thrift:"6,optional"`
}

// Statistics is what the footer says of a column in a row group. Its zero value says nothing.
type Statistics struct {
	NoNull, AllNull bool
	// Extremes holds a value that none is below and one that none is above, or nothing.
	Extremes Values
}

// Statistics returns those of a column.
func (f *File) Statistics(group, column int) Statistics {
	c, stored := &f.Columns[column], &f.groups[group].Columns[column].MetaData.Statistics
	nulls := stored.NullCount
	if c.Lists > 0 {
		nulls.Valid = false // writers differ on whether an empty list counts
	}
	return Statistics{
		NoNull: c.depth == 0 || nulls.Valid && nulls.V == 0, AllNull: nulls.Valid && nulls.V == f.Rows[group],
		Extremes: c.extremes(stored.MinValue, stored.MaxValue),
	}
}

// StoredSize returns the bytes that a column takes in a row group.
func (f *File) StoredSize(group, column int) int64 {
	return f.groups[group].Columns[column].MetaData.TotalCompressedSize
}

// extremes gives them only for signed integers and for texts, whose order all writers agree on.
func (c *Column) extremes(low, high []byte) Values {
	switch size := c.valueSize(); {
	case c.Meaning == Text && c.Storage == format.ByteArray:
		if len(high) > 0 && string(low) <= string(high) {
			return Values{Texts: []string{string(low), string(high)}}
		}
	case c.Storage != format.Int32 && c.Storage != format.Int64, c.Meaning == Unsigned:
	case len(low) == size && len(high) == size:
		p := Page{column: c}
		if p.fixedWidth(slices.Concat(low, high), 2) == nil && p.Ints[0] <= p.Ints[1] {
			return p.Values
		}
	}
	return Values{}
}

// pageIndex is the statistics of a chunk's pages, where a writer keeps them apart from those.
type pageIndex struct {
	MinValues [][]byte `thrift:"2,required"`
	MaxValues [][]byte `thrift:"3,required"`
}

// mostIndexBytes is far more than any writer's index of one chunk.
const mostIndexBytes = 16 << 20

// Extremes returns those of the data page that Next has just read, or nothing. An index that cannot be read gives none.
func (c *Chunk) Extremes() Values {
	if c.index == nil {
		c.index = new(pageIndex)
		if size := int(c.stored.ColumnIndexLength); 0 < size && size <= mostIndexBytes {
			encoded := make([]byte, size)
			if c.file.read(encoded, c.stored.ColumnIndexOffset) != nil {
				return Values{}
			}
			if _, err := unmarshal(encoded, c.index); err != nil {
				*c.index = pageIndex{}
			}
		}
	}
	if at := c.dataPages - 1; at < min(len(c.index.MinValues), len(c.index.MaxValues)) {
		return c.column.extremes(c.index.MinValues[at], c.index.MaxValues[at])
	}
	return c.column.extremes(c.low, c.high)
}
