package scan

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Cells is one column of up to 64 rows, as text. The assembly knows its layout.
type Cells struct {
	// Lead comes before each text.
	Lead  string
	Texts *[64]string
	// Quoted has a bit for each text that goes in double quotes.
	Quoted uint64
}

// AppendRows appends some rows, with a tail after each.
func AppendRows(dst []byte, columns []Cells, tail string, from, to int) []byte {
	if from >= to || len(columns) == 0 {
		return appendRowsPortable(dst, columns, tail, from, to)
	}
	size := len(tail) * (to - from)
	for k := range columns {
		size += (len(columns[k].Lead) + len(`""`)) * (to - from)
		for _, text := range columns[k].Texts[from:to] {
			size += len(text)
		}
	}
	return appendRows(slices.Grow(dst, size+wordSize), columns, tail, from, to)
}

func appendRowsPortable(dst []byte, columns []Cells, tail string, from, to int) []byte {
	for at := from; at < to; at++ {
		for k := range columns {
			c := &columns[k]
			dst = append(dst, c.Lead...)
			if c.Quoted>>at&1 != 0 {
				dst = append(append(append(dst, '"'), c.Texts[at]...), '"')
			} else {
				dst = append(dst, c.Texts[at]...)
			}
		}
		dst = append(dst, tail...)
	}
	return dst
}

// AppendSized appends the texts that have a bit in a mask, each after its length in four bytes.
func AppendSized(dst []byte, texts *[64]string, places uint64) []byte {
	size := 4 * len(texts)
	for _, text := range texts[bits.TrailingZeros64(places)&63 : bits.Len64(places)] {
		size += len(text) // to leave out the others would take longer
	}
	return appendSized(slices.Grow(dst, size+wordSize), texts, places)
}

func appendSizedPortable(dst []byte, texts *[64]string, places uint64) []byte {
	for ; places != 0; places &= places - 1 {
		text := texts[bits.TrailingZeros64(places)&63]
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
	}
	return dst
}

// FindEscape finds the first quote, backslash or control character in some texts, and returns the index of the text
// and the offset in it. If there is none, the index is their number.
func FindEscape(texts []string) (index, offset int) { return findEscape(texts) }

func findEscapePortable(texts []string) (index, offset int) {
	for i, text := range texts {
		at := 0
		for ; at+8 <= len(text); at += 8 {
			w := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
			if differs(w, '"'*ones)&differs(w, '\\'*ones)&differs(w&(0xE0*ones), 0)|lowBits != math.MaxUint64 {
				break
			}
		}
		for ; at < len(text); at++ {
			if c := text[at]; c < ' ' || c == '"' || c == '\\' {
				return i, at
			}
		}
	}
	return len(texts), 0
}
