package csv

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/sluice-etl/sluice/runtime/csv/internal/scan"
	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/value"
)

const (
	probeSize = 16 << 10
	// maxProbed is the longest record that may be a header. It bounds the cost of a title with an open quote.
	maxProbed = 4 << 20
)

// probe reads the top of a file, line by line, and no further than it must.
type probe struct {
	name string
	from io.Reader
	// decoded names the encoding that the bytes are turned from; it is empty for UTF-8.
	decoded string
	// ahead holds what has been read and not passed. It starts on a line, at an offset of the decoded text.
	ahead        []byte
	line, offset int64
	ended        bool
	err          error
	index        scan.Index
}

// newProbe passes over a byte-order mark, which outranks the declared encoding.
func newProbe(name string, from io.Reader, declared encoding.Encoding, declaredName string) *probe {
	p := &probe{name: name, from: from, line: 1}
	for len(p.ahead) < 4 && bytes.IndexByte(p.ahead, '\n') < 0 && p.more() {
	}
	switch {
	case p.cut(byteOrderMark):
	case p.cut("\xFF\xFE\x00\x00"), p.cut("\x00\x00\xFE\xFF"):
		p.err = engine.InputErrorf(name, 0, "the file is in UTF-32, which cannot be read; save it as UTF-8")
	case p.cut("\xFF\xFE"):
		p.decode(inputs.UTF16(binary.LittleEndian), "UTF-16")
	case p.cut("\xFE\xFF"):
		p.decode(inputs.UTF16(binary.BigEndian), "UTF-16")
	case declared != nil:
		p.decode(newDecoder(declared), declaredName)
	}
	return p
}

func (p *probe) cut(prefix string) (found bool) {
	if p.ahead, found = bytes.CutPrefix(p.ahead, []byte(prefix)); found {
		p.offset += int64(len(prefix))
	}
	return found
}

func (p *probe) decode(decoder transform.Transformer, name string) {
	raw := io.MultiReader(bytes.NewReader(p.ahead), bufio.NewReaderSize(p.from, maxChunk))
	p.from, p.decoded, p.ahead, p.ended = transform.NewReader(raw, decoder), name, nil, false
}

// more reads on, and reports whether it got anything.
func (p *probe) more() bool {
	for !p.ended && p.err == nil {
		if have := len(p.ahead); cap(p.ahead)-have < probeSize/4 {
			p.ahead = slices.Grow(p.ahead, max(have, probeSize))
		}
		n, err := p.from.Read(p.ahead[len(p.ahead):cap(p.ahead)])
		p.ahead = p.ahead[:len(p.ahead)+n]
		if p.ended = errors.Is(err, io.EOF); err != nil && !p.ended {
			p.err = inputs.Failure(p.name, err)
		}
		if n > 0 {
			return true
		}
	}
	return false
}

// lineAt returns the line that starts at a place in ahead, and where the next one does. At the end, that is the same.
func (p *probe) lineAt(at int) (text []byte, next int) {
	for end := at; ; {
		if n := bytes.IndexAny(p.ahead[end:], "\r\n"); n >= 0 {
			next = p.afterLineEnd(end + n)
			return p.ahead[at : end+n], next
		}
		if end = len(p.ahead); end-at > inputs.MaxRecord {
			p.err = engine.InputErrorf(p.name, p.line+countLines(p.ahead[:at]), "%s", recordTooLong)
			return nil, at
		}
		if !p.more() {
			return p.ahead[at:], end
		}
	}
}

func (p *probe) afterLineEnd(at int) int {
	if at < len(p.ahead) && p.ahead[at] == '\r' && (at+1 < len(p.ahead) || p.more()) && p.ahead[at+1] == '\n' {
		at++
	}
	return min(at+1, len(p.ahead))
}

func countLines(text []byte) int64 {
	return int64(bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n")))
}

// pass moves on to a later line.
func (p *probe) pass(size int) {
	p.line += countLines(p.ahead[:size])
	p.offset += int64(size)
	p.ahead = p.ahead[size:]
}

// record is a record as one dialect reads it.
type record struct {
	// cells has one more than the limit of columns if there are too many.
	cells     []string
	end, next int
}

// recordAt reads the record that starts at a place in ahead, if it is well formed.
func (p *probe) recordAt(at int, d scan.Dialect, limit int) (r record, ok bool) {
	x := &p.index
	for final := false; ; {
		text := p.ahead[at:min(len(p.ahead), at+limit)]
		if final {
			text = append(slices.Clip(text), '\n')
		}
		x.BuildExact(text, d, 1)
		if cells := len(x.Bounds) - 1; len(x.Misquoted) == 0 && (len(x.Breaks) > 0 || cells > inputs.MaxColumns) {
			for i := range min(cells, inputs.MaxColumns+1) {
				r.cells = append(r.cells, plainText(value.View(text[x.Bounds[i]:x.Bounds[i+1]-1]), d))
			}
			r.end = at + int(x.Bounds[cells]) - 1
			r.next = p.afterLineEnd(r.end)
			return r, true
		}
		if final || len(text) == limit || x.Tail == scan.Broken || len(x.Misquoted) > 0 {
			return r, false
		}
		// A long record is read in ever larger steps, so that it is not scanned again after each read.
		for final = !p.more(); len(text) > probeSize && len(p.ahead)-at < 2*len(text) && p.more(); {
		}
	}
}

// isFiller reports whether a line is a comment, or has nothing in it.
func isFiller(line []byte, d scan.Dialect) bool {
	return isBlankRecord(line, d.Separator) || d.Comment != 0 && line[0] == d.Comment
}

// survey returns the commonest number of cells among the next records, and how many have it. Of equally common
// widths it prefers the wanted one, and then the widest.
func (p *probe) survey(d scan.Dialect, wanted int) (width, count int) {
	counts := map[int]int{}
	for at, seen := 0, 0; seen < inputs.HeaderLines && at < maxProbed; {
		line, next := p.lineAt(at)
		if next == at {
			break
		}
		if !isFiller(line, d) {
			seen++
			if r, ok := p.recordAt(at, d, maxProbed); ok {
				counts[len(r.cells)]++
				next = r.next
			}
		}
		at = next
	}
	for cells, n := range counts {
		if n > count || n == count && width != wanted && (cells == wanted || cells > width) {
			width, count = cells, n
		}
	}
	return width, count
}

// rest returns the text from the current line on.
func (p *probe) rest() io.Reader {
	if p.ended {
		return bytes.NewReader(p.ahead)
	}
	return io.MultiReader(bytes.NewReader(p.ahead), p.from)
}
