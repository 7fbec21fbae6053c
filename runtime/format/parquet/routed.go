package parquet

import (
	"bytes"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/outputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

// routedRows holds the rows of a block, and gives them back file by file. Rows that take turns among the files would
// otherwise make a strip each.
type routedRows struct {
	columns []heldColumn
	rows    int32
	// files holds those of the block in the order of their first rows, and then spare ones.
	files []*routedFile
	used  int
	byKey map[string]*routedFile

	key   []byte
	batch []format.Column
}

type routedFile struct {
	key  []byte
	rows []int32
}

// heldColumn has its values in the slice that its kind names. Nulls has a byte for each row, up to the
// last batch that has a null.
type heldColumn struct {
	nulls  []byte
	ints   []int64
	texts  []string
	floats []float64
	wides  []value.Int128
	bools  []bool
}

func (r *routedRows) reset() {
	for k := range r.columns {
		c := &r.columns[k]
		*c = heldColumn{c.nulls[:0], c.ints[:0], c.texts[:0], c.floats[:0], c.wides[:0], c.bools[:0]}
	}
	r.rows, r.used = 0, 0
	clear(r.byKey)
}

// add takes some rows, and the texts that choose their files.
func (r *routedRows) add(fields, holes []format.Column, rows int) {
	if r.columns == nil {
		r.columns, r.batch = make([]heldColumn, len(fields)), make([]format.Column, len(fields))
		r.byKey = map[string]*routedFile{}
	}
	for k := range fields {
		r.batch[k].Kind = fields[k].Kind
		r.columns[k].add(&fields[k], int(r.rows), rows)
	}
	var file *routedFile
	for at := range rows {
		r.key = r.key[:0]
		for k := range holes {
			r.key = outputs.AppendKey(r.key, holes[k].Texts[at])
		}
		if file == nil || !bytes.Equal(file.key, r.key) {
			file = r.fileOf(r.key)
		}
		file.rows = append(file.rows, r.rows)
		r.rows++
	}
}

func (r *routedRows) fileOf(key []byte) *routedFile {
	file := r.byKey[string(key)]
	if file != nil {
		return file
	}
	if r.used == len(r.files) {
		r.files = append(r.files, new(routedFile))
	}
	file, r.used = r.files[r.used], r.used+1
	file.key, file.rows = append(file.key[:0], key...), file.rows[:0]
	r.byKey[value.View(file.key)] = file // the map is cleared before the key is used again
	return file
}

// byFile visits all the rows, a batch of one file at a time.
func (r *routedRows) byFile(visit func(key []byte, fields []format.Column, rows int)) {
	for _, file := range r.files[:r.used] {
		for rest := file.rows; len(rest) > 0; {
			rows := rest[:min(len(rest), format.BatchRows)]
			for k := range r.columns {
				r.columns[k].gather(&r.batch[k], rows)
			}
			visit(file.key, r.batch, len(rows))
			rest = rest[len(rows):]
		}
	}
}

// add takes some rows, which follow so many.
func (c *heldColumn) add(from *format.Column, before, rows int) {
	if from.Nulls != 0 {
		c.nulls = append(c.nulls, make([]byte, before-len(c.nulls))...)
		for at := range rows {
			c.nulls = append(c.nulls, byte(from.Nulls>>at&1))
		}
	}
	switch from.Kind {
	case format.String, format.Bytes:
		c.texts = append(c.texts, from.Texts[:rows]...)
	case format.Int, format.Decimal, format.Date, format.Timestamp:
		c.ints = append(c.ints, from.Ints[:rows]...)
	case format.Float:
		c.floats = append(c.floats, from.Floats[:rows]...)
	case format.Wide:
		c.wides = append(c.wides, from.Wides[:rows]...)
	case format.Bool:
		c.bools = append(c.bools, from.Bools[:rows]...)
	}
}

func (c *heldColumn) gather(into *format.Column, rows []int32) {
	into.Nulls = 0
	for at := 0; at < len(rows) && int(rows[at]) < len(c.nulls); at++ {
		into.Nulls |= uint64(c.nulls[rows[at]]) << at
	}
	switch into.Kind {
	case format.String, format.Bytes:
		pick(&into.Texts, c.texts, rows)
	case format.Int, format.Decimal, format.Date, format.Timestamp:
		pick(&into.Ints, c.ints, rows)
	case format.Float:
		pick(&into.Floats, c.floats, rows)
	case format.Wide:
		pick(&into.Wides, c.wides, rows)
	case format.Bool:
		pick(&into.Bools, c.bools, rows)
	}
}

func pick[T any](into *[format.BatchRows]T, from []T, rows []int32) {
	for at, row := range rows {
		into[at%format.BatchRows] = from[row]
	}
}
