package inputs

import (
	"bytes"
	"io"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
)

// SignatureSize is how much of the start of a file [Stream.Packed] needs, unless a line ends sooner.
const SignatureSize = 10

// Packed returns an error if the start of what Read gives is that of an archive, or of compressed data. The signature
// only words a refusal: how to unpack a file is told by its name or by the definition.
func (s *Stream) Packed(name string, start []byte) error {
	format, readable := packingOf(start)
	switch {
	case format == "":
		return nil
	case !readable:
		return engine.InputErrorf(name, 0,
			"the data is packed as %s, which compression does not offer; unpack it first", format)
	case s.compression != Plain:
		return engine.InputErrorf(name, 0,
			"what compression unpacks is packed again, as %s; unpack the file first", format)
	case format == "zip":
		const problem = "this is a zip archive or a workbook; set compression: zip, or use read_xlsx"
		return &PackedError{engine.InputErrorf(name, 0, problem), "zip"}
	}
	err := engine.InputErrorf(name, 0, "the data is compressed; set compression: %s", format)
	return &PackedError{err, string(format)}
}

// PackedError refuses a file that could be read if its compression were declared.
type PackedError struct {
	error
	Compression string
}

func (e *PackedError) Unwrap() error { return e.error }

// PackedAt is [Stream.Packed] for content that can be read at any offset.
func (s *Stream) PackedAt(name string, content io.ReaderAt, size int64) error {
	start := make([]byte, min(size, tarSignatureAt+SignatureSize))
	n, _ := content.ReadAt(start, 0) // the caller has a better error to give
	return s.Packed(name, start[:n])
}

const tarSignatureAt = 257

func packingOf(start []byte) (format report.Safe, readable bool) {
	at := func(offset int, signature string) bool {
		return bytes.HasPrefix(start[min(offset, len(start)):], []byte(signature))
	}
	switch {
	case at(0, "\x1F\x8B"):
		return "gzip", true
	case at(0, "\x28\xB5\x2F\xFD"):
		return "zstd", true
	case at(0, "BZh") && at(4, "1AY&SY"):
		return "bzip2", true
	case at(0, "PK\x03\x04"):
		return "zip", true
	case at(0, "\xFD7zXZ\x00"):
		return "xz", false
	case at(0, "7z\xBC\xAF\x27\x1C"):
		return "7z", false
	case at(0, "Rar!\x1A\x07"):
		return "rar", false
	case at(0, "\x04\x22\x4D\x18"):
		return "lz4", false
	case at(tarSignatureAt, "ustar") && strings.Contains(string(start[:tarSignatureAt]), "\x00\x00"):
		return "tar", false
	}
	return "", false
}
