// Package pages reads and writes the layout of a Parquet file: its footer, and the pages of its columns.
//
// It builds on parquet-go's metadata and encodings, but not on its root package, which passes values one by one and
// would link net/http and protobuf into every binary.
package pages

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Magic starts and ends every file.
const Magic = "PAR1"

const (
	encryptedMagic = "PARE"
	// trailerSize covers the length of the footer and the magic after it.
	trailerSize = 8
	maxFooter   = 256 << 20
)

var errEncrypted = errors.New("the file is encrypted, which is not supported")

// damaged returns the error for a file that breaks the format.
func damaged(problem string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+problem, args...)
}

// File is a file whose footer has been read.
type File struct {
	// Root is the struct of a row, and Columns holds its leaves.
	Root    *Node
	Columns []Column
	// Rows holds the number of rows in each row group.
	Rows []int64
	// NewScratch, if set, lets a page of over LongPage bytes be unpacked on disk.
	NewScratch func() Scratch
	LongPage   int

	content io.ReaderAt
	size    int64
	groups  []rowGroup
}

// footer is what a reader needs of [format.FileMetaData]. That type wants a value for each key of the writer's own
// notes, which the format leaves optional.
type footer struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	NumRows   int64                  `thrift:"3,required"`
	RowGroups []rowGroup             `thrift:"4,required"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	NumRows int64         `thrift:"3,required"`
}

type columnChunk struct {
	FilePath          string                      `thrift:"1,optional"`
	MetaData          columnMetaData              `thrift:"3,optional"`
	ColumnIndexOffset int64                       `thrift:"6,optional"`
	ColumnIndexLength int32                       `thrift:"7,optional"`
	CryptoMetadata    format.ColumnCryptoMetaData `thrift:"8,optional"`
}

type columnMetaData struct {
	Type                 format.Type             `thrift:"1,required"`
	Codec                format.CompressionCodec `thrift:"4,required"`
	NumValues            int64                   `thrift:"5,required"`
	TotalCompressedSize  int64                   `thrift:"7,required"`
	DataPageOffset       int64                   `thrift:"9,required"`
	DictionaryPageOffset int64                   `thrift:"11,optional"`
	Statistics           storedStatistics        `thrift:"12,optional"`
}

// Open reads the footer of a file.
func Open(content io.ReaderAt, size int64) (*File, error) {
	encoded, err := readFooter(content, size)
	if err != nil {
		return nil, err
	}
	var meta footer
	if _, err := unmarshal(encoded, &meta); err != nil {
		return nil, damaged("its footer: %v", err)
	}
	f := &File{content: content, size: size, groups: meta.RowGroups}
	if err := f.readSchema(meta.Schema); err != nil {
		return nil, err
	}
	var total int64
	for _, group := range f.groups {
		if group.NumRows < 0 || len(group.Columns) != len(f.Columns) {
			return nil, damaged("a row group does not match the schema")
		}
		f.Rows, total = append(f.Rows, group.NumRows), total+group.NumRows
	}
	if total < meta.NumRows {
		return nil, damaged("its row groups hold %d of its %d rows", total, meta.NumRows)
	}
	return f, nil
}

func readFooter(content io.ReaderAt, size int64) ([]byte, error) {
	head, trailer := make([]byte, len(Magic)), make([]byte, trailerSize)
	if size >= int64(len(head)) {
		if _, err := content.ReadAt(head, 0); err != nil {
			return nil, err
		}
	}
	room := size - int64(len(head)+len(trailer))
	if room > 0 {
		if _, err := content.ReadAt(trailer, size-trailerSize); err != nil {
			return nil, err
		}
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(head) == encryptedMagic:
		return nil, errEncrypted
	case string(head) != Magic:
		return nil, errors.New("this is not a Parquet file: it does not start with " + Magic)
	case string(trailer[4:]) != Magic:
		return nil, errors.New("the file has no footer: it was cut short, or is still being written")
	case length > room:
		return nil, damaged("its footer is longer than the file")
	case length > maxFooter:
		return nil, fmt.Errorf("the footer is over %d MiB; write the file with fewer row groups", maxFooter>>20)
	}
	footer := make([]byte, length)
	_, err := content.ReadAt(footer, size-trailerSize-length)
	return footer, err
}

// unmarshal decodes the structure that starts data, which it then refers to, and returns its size.
func unmarshal[T any](data []byte, into *T) (int, error) {
	r := boundedReader{new(thrift.CompactProtocol).NewReaderFromBytes(data), len(data)}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

// boundedReader refuses a list that cannot fit in what is left, before memory is taken for it.
type boundedReader struct {
	thrift.BytesReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if int(list.Size) > r.size-r.BytesRead() {
		return thrift.List{}, io.ErrUnexpectedEOF
	}
	return list, err
}

// Discard is how the decoder passes over a field that it does not know.
func (r boundedReader) Discard(n int) (int, error) {
	for i := range n {
		if _, err := r.ReadInt8(); err != nil {
			return i, err
		}
	}
	return n, nil
}

func marshal[T any](structure *T) ([]byte, error) {
	return thrift.Marshal(new(thrift.CompactProtocol), structure)
}
