package pages

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/value"
)

// A page ends at either limit, and a dictionary that would pass pageBytes is given up.
const (
	pageRows  = 1 << 15
	pageBytes = 1 << 20
)

// Encoder encodes one row group at a time, for any [Writer]. One goroutine uses it at a time.
type Encoder struct {
	vectors
	rows int

	// out holds the pages. The offsets of each chunk count from its own start, until it is written.
	out []byte
	// drain, if set, takes each page as soon as it is in out.
	drain  func([]byte) error
	chunks []format.ColumnChunk

	compressor
	// slots holds the place in the dictionary of each value.
	slots        []int32
	ints         dictionary[int64]
	texts        dictionary[string]
	wides        dictionary[value.Int128]
	page, levels []byte
}

// NewEncoder returns an encoder that turns about so many bytes of values into columns at once. The number does not
// change what is written.
func NewEncoder(vectorBytes int) *Encoder { return &Encoder{vectors: vectors{budget: vectorBytes}} }

// Encode encodes rows, which are records end to end, for [Writer.Write].
func (e *Encoder) Encode(schema *Schema, records []byte, rows int) error {
	e.codec, e.rows, e.out, e.chunks = schema.codec, rows, e.out[:0], e.chunks[:0]
	defer e.forgetTexts()
	elements := schema.elements[1:]
	for done := 0; done < len(elements); {
		for _, v := range e.transpose(elements[done:], records, rows, done == 0) {
			var err error
			switch element := &elements[done]; v.storage {
			case format.ByteArray:
				err = encodeChunk(e, element, v.present, v.texts, &e.texts, textLayout)
			case format.FixedLenByteArray:
				err = encodeChunk(e, element, v.present, v.wides, &e.wides, wideLayout)
			default:
				err = encodeChunk(e, element, v.present, v.ints, &e.ints, numberLayouts[v.storage])
			}
			if err != nil {
				return err
			}
			done++
		}
	}
	return nil
}

// forgetTexts drops the views into the records, which would keep them from being freed.
func (e *Encoder) forgetTexts() {
	clear(e.allTexts[:cap(e.allTexts)])
	clear(e.texts.entries[:cap(e.texts.entries)])
}

func encodeChunk[T comparable](e *Encoder, element *format.SchemaElement, present []uint8, values []T,
	d *dictionary[T], l layout[T],
) error {
	meta := format.ColumnMetaData{
		Type: element.Type.V, PathInSchema: []string{element.Name}, Codec: e.codec, NumValues: int64(len(present)),
		Encoding:   []format.Encoding{format.Plain, format.RLE},
		Statistics: format.Statistics{NullCount: int64(len(present) - len(values))},
	}
	encoding, distinct := format.Plain, values
	e.slots = resize(e.slots, len(values))
	if l.hash != nil && d.build(values, e.slots, l) {
		encoding, distinct = format.RLEDictionary, d.entries
		meta.Encoding = append(meta.Encoding, encoding)
		e.page = l.appendPlain(e.page[:0], distinct)
		header := format.PageHeader{Type: format.DictionaryPage}
		header.DictionaryPageHeader = thrift.New(format.DictionaryPageHeader{
			NumValues: int32(len(distinct)), Encoding: format.Plain,
		})
		if err := e.addPage(&meta, header); err != nil {
			return err
		}
		meta.DataPageOffset = meta.TotalCompressedSize
	}
	if len(distinct) > 0 {
		meta.Statistics.MinValue, meta.Statistics.MaxValue = l.bounds(distinct)
	}

	for first := 0; len(present) > 0; {
		rows, count := l.fit(present, values[first:], encoding)
		err := e.startPage(present[:rows])
		if encoding == format.Plain {
			e.page = l.appendPlain(e.page, values[first:first+count])
		} else if err == nil {
			err = e.addSlots(e.slots[first : first+count])
		}
		if err != nil {
			return err
		}
		header := thrift.New(format.DataPageHeader{
			NumValues: int32(rows), Encoding: encoding, Statistics: format.Statistics{NullCount: int64(rows - count)},
			DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		})
		if err := e.addPage(&meta, format.PageHeader{Type: format.DataPage, DataPageHeader: header}); err != nil {
			return err
		}
		present, first = present[rows:], first+count
	}
	e.chunks = append(e.chunks, format.ColumnChunk{MetaData: meta})
	return nil
}

// startPage puts the definition levels at the start of the page.
func (e *Encoder) startPage(present []uint8) (err error) {
	if slices.Contains(present, 0) {
		e.levels, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.levels, present)
	} else {
		e.levels = append(binary.AppendUvarint(e.levels[:0], uint64(len(present))<<1), 1)
	}
	e.page = append(binary.LittleEndian.AppendUint32(e.page[:0], uint32(len(e.levels))), e.levels...)
	return err
}

func (e *Encoder) addSlots(slots []int32) (err error) {
	e.levels, err = new(rle.DictionaryEncoding).EncodeInt32(e.levels, slots)
	e.page = append(e.page, e.levels...)
	return err
}

func (e *Encoder) addPage(meta *format.ColumnMetaData, header format.PageHeader) error {
	packed, err := e.compress(e.page)
	if err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(e.page)), int32(len(packed))
	header.CRC = int32(crc32.ChecksumIEEE(packed))
	encoded, err := marshal(&header)
	e.out = append(append(e.out, encoded...), packed...)
	meta.TotalUncompressedSize += int64(len(encoded) + len(e.page))
	meta.TotalCompressedSize += int64(len(encoded) + len(packed))
	if err == nil && e.drain != nil {
		err, e.out = e.drain(e.out), e.out[:0]
	}
	return err
}
