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
	if e.drain == nil && cap(e.out) == 0 {
		e.out = make([]byte, 0, len(group)) // what is not needed is never touched
	}
	e.start(group, rows)
	for i := 1; i < len(schema.elements) && err == nil; i++ {
		switch element := &schema.elements[i]; element.Type.V {
		case format.ByteArray:
			err = e.encodeChunk(element, e.nextTexts(group))
		case format.FixedLenByteArray:
			e.wides = nextNumbers(&e.vectors, group, e.wides)
			err = e.encodeChunk(element, wideLayout.column(e.wides))
		default:
			e.ints = nextNumbers(&e.vectors, group, e.ints)
			err = e.encodeChunk(element, numberLayouts[element.Type.V].column(e.ints))
		}
	}
	return err
}

// columnValues is those of a chunk that are not null.
type columnValues interface {
	len() int
	// appendDistinct builds a dictionary, and appends its entries. It returns their number, or 0 if it does not pay.
	appendDistinct(dst []byte, d *dictionary) (_ []byte, entries int)
	// fit returns how many of some rows the next plain page takes, and appendNext appends their values.
	fit(present []uint8) (rows int)
	appendNext(dst []byte, count int) []byte
	// bounds comes last. It returns the statistics by which readers skip row groups; nil for none.
	bounds() (least, most []byte)
}

func (e *Encoder) encodeChunk(element *format.SchemaElement, values columnValues) error {
	present := e.present
	meta := format.ColumnMetaData{
		Type: element.Type.V, PathInSchema: []string{element.Name}, Codec: e.codec, NumValues: int64(len(present)),
		Encoding:   []format.Encoding{format.Plain, format.RLE},
		Statistics: format.Statistics{NullCount: int64(len(present) - values.len())},
	}
	encoding, entries := format.Plain, 0
	if mostEntries(values.len()) > 0 {
		e.page, entries = values.appendDistinct(e.page[:0], &e.dictionary)
	}
	if entries > 0 {
		encoding = format.RLEDictionary
		meta.Encoding = append(meta.Encoding, encoding)
		header := format.PageHeader{Type: format.DictionaryPage}
		header.DictionaryPageHeader = thrift.New(format.DictionaryPageHeader{
			NumValues: int32(entries), Encoding: format.Plain,
		})
		if err := e.addPage(&meta, header); err != nil {
			return err
		}
		meta.DataPageOffset = meta.TotalCompressedSize
	}

	for first := 0; len(present) > 0; {
		rows := min(len(present), pageRows)
		if encoding == format.Plain {
			rows = values.fit(present[:rows])
		}
		count := countOnes(present[:rows])
		err := e.startPage(present[:rows])
		if encoding == format.Plain {
			e.page = values.appendNext(e.page, count)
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
	if values.len() > 0 {
		meta.Statistics.MinValue, meta.Statistics.MaxValue = values.bounds()
	}
	e.chunks = append(e.chunks, format.ColumnChunk{MetaData: meta})
	return nil
}

func countOnes(present []uint8) int { return bytes.Count(present, []byte{1}) }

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
