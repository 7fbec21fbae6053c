package pages

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A page ends at either limit, and a dictionary that would pass pageBytes is given up.
const (
	pageRows  = 1 << 15
	pageBytes = 1 << 20
)

// Encoder encodes one row group at a time, for any [Writer]. Its zero value is ready for one goroutine.
type Encoder struct {
	vectors
	rows int

	// out holds the pages. The offsets of each chunk count from its own start, until it is written.
	out []byte
	// drain, if set, takes each page as soon as it is in out.
	drain  func([]byte) error
	chunks []format.ColumnChunk

	compressor
	dictionary   dictionary
	page, levels []byte
}

// Encode encodes a row group, which is parts end to end, for [Writer.Write].
func (e *Encoder) Encode(schema *Schema, group []byte, rows int) (err error) {
	e.codec, e.rows, e.out, e.chunks = schema.codec, rows, e.out[:0], e.chunks[:0]
	defer e.forgetTexts()
	e.start(group)
	for i := 1; i < len(schema.elements) && err == nil; i++ {
		switch element := &schema.elements[i]; element.Type.V {
		case format.ByteArray:
			err = encodeChunk(e, element, e.nextTexts(group), textLayout)
		case format.FixedLenByteArray:
			e.wides = nextNumbers(&e.vectors, group, e.wides)
			err = encodeChunk(e, element, e.wides, wideLayout)
		default:
			e.ints = nextNumbers(&e.vectors, group, e.ints)
			err = encodeChunk(e, element, e.ints, numberLayouts[element.Type.V])
		}
	}
	return err
}

// forgetTexts drops the views into the row group, which would keep it from being freed.
func (e *Encoder) forgetTexts() {
	clear(e.texts[:cap(e.texts)])
	clear(e.dictionary.texts[:cap(e.dictionary.texts)])
}

func encodeChunk[T any](e *Encoder, element *format.SchemaElement, values []T, l layout[T]) error {
	present := e.present
	meta := format.ColumnMetaData{
		Type: element.Type.V, PathInSchema: []string{element.Name}, Codec: e.codec, NumValues: int64(len(present)),
		Encoding:   []format.Encoding{format.Plain, format.RLE},
		Statistics: format.Statistics{NullCount: int64(len(present) - len(values))},
	}
	encoding, distinct := format.Plain, values
	if entries, pays := l.distinct(&e.dictionary, values); pays {
		encoding, distinct = format.RLEDictionary, entries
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
			err = e.addSlots(e.dictionary.slots[first : first+count])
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
	if bytes.IndexByte(present, 0) >= 0 {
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
