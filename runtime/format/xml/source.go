package xml

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format/charset"
	"github.com/sluice-etl/sluice/runtime/format/internal/decode"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// textOf returns a file as UTF-8 without a byte-order mark. The encoding is that of its mark, or else the one that the
// step names, or else the one that it declares.
func textOf(file string, stream *inputs.Stream, named string) (io.Reader, error) {
	top, rest := readTop(stream)
	if err := stream.Packed(file, top); err != nil {
		return nil, err
	}
	for _, start := range starts {
		if bytes.HasPrefix(top, []byte(start.bytes)) {
			top, named = top[start.mark:], start.encoding
			break
		}
	}
	isDeclared := named == ""
	if isDeclared {
		named = "utf-8"
		if match := declaredEncoding.FindSubmatch(top); match != nil {
			named = string(match[1])
		}
	}
	found, err := charset.Lookup(named)
	if err != nil {
		return nil, engine.InputErrorf(file, 1, "the file is in %s, which cannot be read; save it as UTF-8, "+
			"or if that is another name for its encoding, set encoding", named)
	}
	if found != encoding.Nop && isDeclared {
		// Programs that write to a string declare UTF-16, which cannot be true of what has just been read as ASCII.
		if opening, _ := found.NewEncoder().String("<"); opening != "<" {
			found = encoding.Nop
		}
	}
	if found == encoding.Nop {
		return io.MultiReader(bytes.NewReader(top), rest), nil
	}
	decoder := decode.New(found)
	decoder.Start(top, rest)
	return decoder, nil
}

// starts lists those that show an encoding, and how much of each is a byte-order mark.
var starts = []struct {
	bytes, encoding string
	mark            int
}{
	{"\xEF\xBB\xBF", "utf-8", 3},
	{"\xFF\xFE\x00\x00", "UTF-32", 0}, {"\x00\x00\xFE\xFF", "UTF-32", 0},
	{"<\x00\x00\x00", "UTF-32", 0}, {"\x00\x00\x00<", "UTF-32", 0},
	{"\xFF\xFE", "utf-16le", 2}, {"\xFE\xFF", "utf-16be", 2}, {"<\x00", "utf-16le", 0}, {"\x00<", "utf-16be", 0},
}

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml\s[^>]*\bencoding\s*=\s*["']([^"'>]+)["']`)

// readTop reads past the first tag, which may be the declaration. The rest repeats any error that it meets.
func readTop(from io.Reader) (top []byte, rest io.Reader) {
	const step, most = 256, 4 << 10
	for len(top) < inputs.SignatureSize || len(top) < most && bytes.IndexByte(top, '>') < 0 {
		top = slices.Grow(top, step)
		n, err := from.Read(top[len(top):][:step])
		if top = top[:len(top)+n]; errors.Is(err, io.EOF) {
			return top, bytes.NewReader(nil)
		} else if err != nil {
			return top, decode.Failed{Err: err}
		}
	}
	return top, from
}
