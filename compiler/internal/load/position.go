package load

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// A file is a source with an index that turns offsets into positions and back.
type file struct {
	source *diag.Source
	starts []int // of lines
	before []int // how many characters precede each stride, so that a huge line costs no more than a short one
}

const stride = 64 // bytes

func newFile(source *diag.Source) *file {
	f := &file{source: source, starts: source.LineStarts(), before: []int{0}}
	for chunk := range slices.Chunk(source.Text, stride) {
		f.before = append(f.before, f.before[len(f.before)-1]+countStarts(chunk))
	}
	return f
}

func countStarts(text []byte) (n int) {
	for _, c := range text {
		if utf8.RuneStart(c) {
			n++
		}
	}
	return n
}

// characters returns how many characters precede an offset.
func (f *file) characters(offset int) int {
	return f.before[offset/stride] + countStarts(f.source.Text[offset-offset%stride:offset])
}

func (f *file) pos(offset int) diag.Pos {
	offset = min(max(offset, 0), len(f.source.Text))
	line, _ := slices.BinarySearch(f.starts, offset+1)
	return diag.Pos{Source: f.source, Line: line, Column: f.characters(offset) - f.characters(f.starts[line-1]) + 1}
}

func (f *file) offset(pos diag.Pos) int {
	text := f.source.Text
	nth := f.characters(f.starts[pos.Line-1]) + pos.Column
	next, _ := slices.BinarySearch(f.before, nth)
	nth -= f.before[next-1]
	for i := (next - 1) * stride; i < len(text); i++ {
		nth -= countStarts(text[i : i+1])
		if nth == 0 {
			return i
		}
	}
	return len(text)
}

// source returns the text of the node's file from the node on.
func (n *Node) source() []byte {
	if n.file == nil {
		return nil
	}
	return n.file.source.Text[n.file.offset(n.pos):]
}

// A style is the way a scalar is written.
type style uint8

const (
	plain        style = iota
	singleQuoted       // YAML: '' is a quote
	doubleQuoted       // YAML: backslash escapes
	blockScalar        // YAML: | or >
	taggedText         // YAML: !!str
	cueString          // "...", """...""" or #"..."#
	computed           // text that is not spelled out anywhere
)

const blanks = " \t\r\n"

// PosAt returns the place of a byte offset within a scalar's Text. Where the
// text was computed and not spelled out, it returns the scalar's own place.
func (n *Node) PosAt(offset int) diag.Pos {
	if n != nil && n.edited != nil {
		return n.edited.posAt(offset)
	}
	if !n.IsScalar() || n.file == nil || n.style == computed {
		return n.Pos()
	}
	// Folding and indentation only add and remove blanks, and an escape stands
	// for one character, so source and text can be walked side by side.
	source := n.file.source.Text
	rest, escape := n.content()
	for i, r := range n.text {
		rest = skipLayout(rest, escape, r)
		size, ok := n.spelling(rest, escape, r)
		if !ok {
			return n.pos
		}
		if i+utf8.RuneLen(r) > offset {
			break
		}
		rest = rest[size:]
	}
	return n.file.pos(len(source) - len(rest))
}

// content returns the source from the scalar's first character on, and what
// starts an escape in it, if anything does.
func (n *Node) content() (rest, escape []byte) {
	rest = n.source()
	for len(rest) > 0 && (rest[0] == '&' || rest[0] == '!') { // an anchor or a tag
		rest = bytes.TrimLeft(from(rest, blanks), blanks)
	}
	switch n.style {
	case singleQuoted:
		return bytes.TrimPrefix(rest, []byte(`'`)), nil
	case doubleQuoted:
		return bytes.TrimPrefix(rest, []byte(`"`)), []byte(`\`)
	case blockScalar:
		return from(rest, "\r\n"), nil
	case cueString:
		quoted := bytes.TrimLeft(rest, "#")
		escape = append([]byte(`\`), rest[:len(rest)-len(quoted)]...)
		if lines, ok := bytes.CutPrefix(quoted, []byte(`"""`)); ok {
			return lines, escape
		}
		return bytes.TrimPrefix(quoted, []byte(`"`)), escape
	default:
		return rest, nil
	}
}

// skipLayout skips the escaped line ends, and unless r is itself one the
// blanks, that stand before the spelling of r.
func skipLayout(rest, escape []byte, r rune) []byte {
	for {
		if !strings.ContainsRune(blanks, r) {
			rest = bytes.TrimLeft(rest, blanks)
		}
		after, ok := bytes.CutPrefix(rest, escape)
		if escape == nil || !ok || len(after) == 0 || after[0] != '\n' && after[0] != '\r' {
			return rest
		}
		rest = bytes.TrimLeft(after, blanks)
	}
}

// spelling returns how many bytes at the start of rest spell r.
func (n *Node) spelling(rest, escape []byte, r rune) (size int, ok bool) {
	if after, ok := bytes.CutPrefix(rest, escape); ok && escape != nil && len(after) > 0 {
		digits := map[byte]int{'x': 2, 'u': 4, 'U': 8}[after[0]]
		return min(len(escape)+1+digits, len(rest)), true
	}
	if n.style == singleQuoted && bytes.HasPrefix(rest, []byte("''")) {
		return 2, true
	}
	written, size := utf8.DecodeRune(rest)
	if strings.ContainsRune(blanks, r) {
		if !strings.ContainsRune(blanks, written) {
			size = 0
		}
		return size, true
	}
	return size, written == r
}

// from returns text from the first of the given characters on.
func from(text []byte, chars string) []byte {
	if i := bytes.IndexAny(text, chars); i >= 0 {
		return text[i:]
	}
	return text[len(text):]
}
