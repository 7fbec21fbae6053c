package fixed

import (
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// alphabet is an encoding in which a byte below 0x80 that starts a character is ASCII, and a line feed is always one.
type alphabet struct {
	name string
	// runes is set if each character is one byte, and multibyte for any other encoding but UTF-8.
	runes     *[256]rune
	multibyte encoding.Encoding
	// toASCII is set for EBCDIC, which becomes such an encoding when its bytes are swapped as they are read.
	toASCII *swaps
}

var utf8Alphabet = &alphabet{name: "UTF-8"}

func newAlphabet(declared encoding.Encoding, name string) *alphabet {
	if declared == nil {
		return utf8Alphabet
	}
	single, is := declared.(interface{ DecodeByte(byte) rune })
	if !is {
		return &alphabet{name: name, multibyte: declared}
	}
	a := &alphabet{name: name, runes: new([256]rune)}
	for c := range a.runes {
		a.runes[c] = single.DecodeByte(byte(c))
	}
	if a.runes['0'] != '0' {
		a.moveASCII()
	}
	return a
}

// moveASCII gives the characters of ASCII their usual bytes, and the others those that are left.
func (a *alphabet) moveASCII() {
	const nextLine = '\u0085'
	was, free := *a.runes, byte(utf8.RuneSelf)
	a.toASCII = new(swaps)
	for c, r := range was {
		switch {
		case r == nextLine:
			a.toASCII[c] = '\n'
		case r < utf8.RuneSelf:
			a.toASCII[c], a.runes[r] = byte(r), r
		default:
			a.toASCII[c], a.runes[free] = free, r
			free++
		}
	}
}

// swaps has the byte that is read in place of each.
type swaps [256]byte

func (table *swaps) apply(text []byte) {
	for i, c := range text {
		text[i] = table[c]
	}
}

// returnsToFeeds is for a file whose lines end in CR.
func returnsToFeeds() *swaps {
	table := new(swaps)
	for c := range table {
		table[c] = byte(c)
	}
	table['\r'] = '\n'
	return table
}

// swappedStream reads a file in order, and swappedFile at any offset.
type (
	swappedStream struct {
		from io.Reader
		*swaps
	}
	swappedFile struct {
		from io.ReaderAt
		*swaps
	}
)

func (s swappedStream) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	s.apply(p[:n])
	return n, err
}

func (s swappedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.from.ReadAt(p, offset)
	s.apply(p[:n])
	return n, err
}
