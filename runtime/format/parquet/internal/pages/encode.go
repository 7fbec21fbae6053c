package pages

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
)

// A page ends at either limit, and a dictionary that would pass pageBytes is given up.
const (
	pageRows  = 1 << 15
	pageBytes = 1 << 20
)

// Encoder encodes one column of a row group at a time. Its zero value is ready for one goroutine.
type Encoder struct {
	vectors
	// out holds the pages. Drain, if set, takes each as soon as it is there.
	out   []byte
	drain func([]byte) error

	compressor
	dictionary dictionary
	entries    int
	page       []byte
}

// Encode encodes a column, for [Writer.Write].
func (e *Encoder) Encode(g *Group, k int) (err error) {
	element := &g.schema.elements[1+k]
	var values columnValues
	switch element.Type.V {
	case format.ByteArray:
		values = e.takeTexts(g, k)
	case format.FixedLenByteArray:
		e.wides = takeNumbers(&e.vectors, g, k, e.wides)
		values = &wideColumn{values: e.wides}
	default:
		e.ints = takeNumbers(&e.vectors, g, k, e.ints)
		values = &numberColumn{storage: element.Type.V, values: e.ints}
	}
	e.codec, e.shrinks, e.out = g.schema.codec, false, g.pages[k][:0]
	meta := format.ColumnMetaData{
		Type: element.Type.V, PathInSchema: []string{element.Name}, Codec: e.codec, NumValues: int64(g.rows),
		Statistics: format.Statistics{NullCount: int64(g.rows - values.len())},
	}
	encoding, err := e.chooseEncoding(&meta, values)
	if err == nil {
		err = e.addDataPages(&meta, values, encoding)
	}
	if err == nil && values.len() > 0 {
		meta.Statistics.MinValue, meta.Statistics.MaxValue = values.bounds()
	}
	g.chunks[k], g.pages[k] = format.ColumnChunk{MetaData: meta}, e.out
	return err
}

// columnValues is those of a chunk that are not null.
type columnValues interface {
	len() int
	// appendDistinct builds a dictionary, and appends its entries. It returns their number, or 0 if it does not pay.
	appendDistinct(dst []byte, d *dictionary) (_ []byte, entries int)
	// fit returns how many of some rows the next page takes, if there is no dictionary. AppendNext appends their values.
	fit(present *vector.Mask, from, rows int) int
	appendNext(dst []byte, count int) []byte
	// bounds comes last. It returns the statistics by which readers skip row groups; nil for none.
	bounds() (least, most []byte)
}

// chooseEncoding also adds the dictionary, if there is to be one.
func (e *Encoder) chooseEncoding(meta *format.ColumnMetaData, values columnValues) (_ format.Encoding, err error) {
	meta.Encoding, e.entries = []format.Encoding{format.Plain, format.RLE}, 0
	if mostEntries(values.len()) > 0 {
		e.page, e.entries = values.appendDistinct(e.page[:0], &e.dictionary)
	}
	if e.entries == 0 {
		return format.Plain, nil
	}
	meta.Encoding = append(meta.Encoding, format.RLEDictionary)
	header := thrift.New(format.DictionaryPageHeader{NumValues: int32(e.entries), Encoding: format.Plain})
	err = e.addPage(meta, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: header})
	meta.DataPageOffset, e.shrinks = meta.TotalCompressedSize, false
	return format.RLEDictionary, err
}

func (e *Encoder) addDataPages(meta *format.ColumnMetaData, values columnValues, encoding format.Encoding) error {
	for from, first := 0, 0; from < e.present.Len(); {
		rows := min(e.present.Len()-from, pageRows)
		if encoding != format.RLEDictionary {
			rows = values.fit(&e.present, from, rows)
		}
		count := e.present.Count(from, from+rows)
		e.page = appendLevels(append(e.page[:0], 0, 0, 0, 0), &e.present, from, from+rows)
		binary.LittleEndian.PutUint32(e.page, uint32(len(e.page)-4))
		if encoding == format.RLEDictionary {
			width := max(bits.Len(uint(e.entries-1)), 1)
			e.page = appendRuns(append(e.page, byte(width)), e.dictionary.codes[first:][:count], uint(width))
		} else {
			e.page = values.appendNext(e.page, count)
		}
		header := thrift.New(format.DataPageHeader{
			NumValues: int32(rows), Encoding: encoding, Statistics: format.Statistics{NullCount: int64(rows - count)},
			DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		})
		if err := e.addPage(meta, format.PageHeader{Type: format.DataPage, DataPageHeader: header}); err != nil {
			return err
		}
		from, first = from+rows, first+count
	}
	return nil
}

func (e *Encoder) addPage(meta *format.ColumnMetaData, header format.PageHeader) error {
	packed, err := e.compressPage(e.page)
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
