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

// Statistics returns those of a column. It gives extremes only for signed integers and for texts, whose order all
// writers agree on.
func (f *File) Statistics(group, column int) Statistics {
	c, stored := &f.Columns[column], &f.groups[group].Columns[column].MetaData.Statistics
	nulls := stored.NullCount
	stats := Statistics{NoNull: c.depth == 0 || nulls.Valid && nulls.V == 0, AllNull: nulls.Valid && nulls.V == f.Rows[group]}
	low, high := stored.MinValue, stored.MaxValue
	switch size := c.valueSize(); {
	case c.Meaning == Text && c.Storage == format.ByteArray:
		if len(high) > 0 && string(low) <= string(high) {
			stats.Extremes.Texts = []string{string(low), string(high)}
		}
	case c.Storage != format.Int32 && c.Storage != format.Int64, c.Meaning == Unsigned:
	case len(low) == size && len(high) == size:
		p := Page{column: c}
		if p.fixedWidth(slices.Concat(low, high), 2) == nil && p.Ints[0] <= p.Ints[1] {
			stats.Extremes = p.Values
		}
	}
	return stats
}
