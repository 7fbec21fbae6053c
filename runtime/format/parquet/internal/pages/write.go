package pages

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// maxInt32Digits is the precision up to which a decimal is stored in four bytes.
const maxInt32Digits = 9

// element describes a field. It also gives the converted type, which older readers go by.
func element(name string, t spec.Type) format.SchemaElement {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Optional), Type: thrift.New(format.Int64)}
	annotate := func(storage format.Type, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.Type.V, e.LogicalType.Value, e.ConvertedType = storage, logical, thrift.New(converted)
	}
	switch t.Kind {
	case spec.Int:
	case spec.Float:
		e.Type.V = format.Double
	case spec.Bool:
		e.Type.V = format.Boolean
	case spec.Bytes:
		e.Type.V = format.ByteArray
	case spec.String:
		annotate(format.ByteArray, &format.StringType{}, deprecated.UTF8)
	case spec.Date:
		annotate(format.Int32, &format.DateType{}, deprecated.Date)
	case spec.Timestamp:
		micros := format.TimeUnit{Value: &format.MicroSeconds{}}
		annotate(format.Int64, &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}, deprecated.TimestampMicros)
	case spec.Decimal:
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
		annotate(format.Int64, &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
		if t.Wide() {
			e.Type.V, e.TypeLength = format.FixedLenByteArray, thrift.New[int32](wideSize)
		} else if t.Precision <= maxInt32Digits {
			e.Type.V = format.Int32
		}
	}
	return e
}

// Schema is what the files of one writer have in common.
type Schema struct {
	// elements holds the root, and then one for each field.
	elements []format.SchemaElement
	codec    format.CompressionCodec
}

// NewSchema describes files whose columns are the fields.
func NewSchema(fields []spec.Field, compression string) *Schema {
	elements := []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}}
	for _, field := range fields {
		elements = append(elements, element(cmp.Or(field.Column, field.Name), field.Type))
	}
	return &Schema{elements, codecs[compression]}
}

// Writer writes one file. Nothing is written before the first call.
type Writer struct {
	to     io.Writer
	schema *Schema
	size   int64
	// groups holds the metadata of each row group in its encoded form, which is a tenth of the size.
	groups [][]byte
}

// NewWriter returns the writer of a file.
func (s *Schema) NewWriter(to io.Writer) *Writer { return &Writer{to: to, schema: s} }

func (w *Writer) write(data []byte) error {
	if w.size == 0 {
		if _, err := io.WriteString(w.to, Magic); err != nil {
			return err
		}
		w.size = int64(len(Magic))
	}
	w.size += int64(len(data))
	_, err := w.to.Write(data)
	return err
}

// Stream is [Encoder.Encode] and Write in one. It writes each page at once, and so needs no room for the row group.
func (w *Writer) Stream(e *Encoder, g *Group) error {
	e.drain = w.write
	defer func() { e.drain = nil }()
	var memory []byte
	for k := range g.pages {
		g.pages[k] = memory
		if err := e.Encode(g, k); err != nil {
			return err
		}
		memory, g.pages[k] = g.pages[k], nil
	}
	return w.Write(g)
}

// leastWrite is the size below which the pages of a column wait for those of the next.
const leastWrite = 32 << 10

// Write adds a row group whose columns have all been encoded.
func (w *Writer) Write(g *Group) error {
	var size int64
	for k := range g.pages {
		size += g.chunks[k].MetaData.TotalCompressedSize
		if next := k + 1; next < len(g.pages) && len(g.pages[k])+len(g.pages[next]) < leastWrite {
			g.pages[k], g.pages[next] = g.pages[next], append(g.pages[k], g.pages[next]...)
		} else if err := w.write(g.pages[k]); err != nil {
			return err
		}
	}
	start := w.size - size
	group := format.RowGroup{
		Columns: g.chunks, NumRows: int64(g.rows), Ordinal: int16(len(w.groups)),
		FileOffset: start, TotalCompressedSize: size,
	}
	for i := range group.Columns {
		meta := &group.Columns[i].MetaData
		if meta.DataPageOffset > 0 {
			meta.DictionaryPageOffset = start
		}
		meta.DataPageOffset += start
		start += meta.TotalCompressedSize
		group.TotalByteSize += meta.TotalUncompressedSize
	}
	encoded, err := marshal(&group)
	w.groups = append(w.groups, encoded)
	return err
}

// Close writes the footer.
func (w *Writer) Close() error {
	meta := format.FileMetaData{Version: 1, Schema: w.schema.elements, CreatedBy: "sluice"}
	meta.RowGroups = make([]format.RowGroup, len(w.groups))
	for i, encoded := range w.groups {
		if _, err := unmarshal(encoded, &meta.RowGroups[i]); err != nil {
			return err
		}
		meta.NumRows += meta.RowGroups[i].NumRows
	}
	for range w.schema.elements[1:] {
		meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	footer, err := marshal(&meta)
	if err != nil {
		return err
	}
	w.groups = nil
	return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), Magic...))
}
