package pages

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// textColumn implements [columnValues]. Its texts stay where they are in the row group, which spells them as a plain
// page does.
type textColumn struct {
	group []byte
	// runs holds those that no page has taken, and fitted is the size of what the next will.
	runs          []run
	count, fitted int

	// low and high are the extremes so far, and each has its first bytes as a number.
	low, high         []byte
	lowWord, highWord uint64
}

// run is the offsets of some texts that are end to end.
type run struct{ start, end int }

// textAt returns the offsets of the text whose length is at an offset.
func textAt(group []byte, at int) (start, end int) {
	return at + 4, at + 4 + int(binary.LittleEndian.Uint32(group[at:at+4]))
}

// endWords returns the first and the last eight bytes of a text, with zeros for any that it lacks. For a short one it
// loads what stands before it, which is at least the header of a strip.
func endWords(group []byte, start, end int) (first, last uint64) {
	lacking := 8 - (end - start)
	lacking &^= lacking >> 63 // max would be a branch here
	first, last = binary.LittleEndian.Uint64(group[start-lacking:][:8]), binary.LittleEndian.Uint64(group[end-8:end])
	shift := lacking * 4 & 63 // twice, since it may be the whole word
	return first >> shift >> shift, last >> shift >> shift
}

func (c *textColumn) len() int { return c.count }

// textEntry is one of a dictionary. Its words tell apart any two texts of up to 16 bytes, so that those need neither be
// hashed nor compared by a call. For a longer one, first is a hash.
type textEntry struct {
	first, last uint64
	start       int
	size        uint32
}

const longestExact = 16

// The seed decides where entries sit in a table, never their order in a file.
var seed = maphash.MakeSeed()

// secondSpread is another odd word whose bits look random.
const secondSpread = 0xBF58476D1CE4E5B9

func (c *textColumn) appendDistinct(dst []byte, d *dictionary) (_ []byte, entries int) {
	width := tableBits(c.count)
	table, slots := d.prepare(c.count, 1<<width)
	d.texts = d.texts[:0]
	group, size := c.group, 0
	for _, r := range c.runs {
		var start int
		for end := r.start; end < r.end; slots = slots[1:] {
			start, end = textAt(group, end)
			first, last := endWords(group, start, end)
			n := uint32(end - start)
			if n > longestExact {
				first = maphash.Bytes(seed, group[start:end])
			}
			high, low := bits.Mul64(first^spread, last+uint64(n)^secondSpread)
			for at := int((high ^ low) * spread >> ((64 - width) & 63)); ; at = (at + 1) & (len(table) - 1) {
				if table[at] == 0 {
					size += 4 + int(n)
					if len(d.texts) == mostEntries(c.count) || size > pageBytes {
						return dst, 0
					}
					d.texts = append(d.texts, textEntry{first, last, start, n})
					table[at] = int32(len(d.texts))
				} else if e := &d.texts[table[at]-1]; e.first != first || e.last != last || e.size != n ||
					n > longestExact && !bytes.Equal(group[e.start:][:n], group[start:end]) {
					continue
				}
				slots[0] = table[at] - 1
				break
			}
		}
	}
	dst = slices.Grow(dst, size)
	for _, e := range d.texts {
		dst = append(dst, group[e.start-4:e.start+int(e.size)]...)
		c.include(e.start, e.start+int(e.size))
	}
	return dst, len(d.texts)
}

// fit ends a page with the value that takes it to pageBytes. It notes the extremes on its way.
func (c *textColumn) fit(present []uint8) (rows int) {
	group, count, size, most := c.group, 0, 0, countOnes(present)
	for i := 0; count < most && size < pageBytes; i++ {
		var start int
		for end := c.runs[i].start; end < c.runs[i].end && count < most && size < pageBytes; count++ {
			start, end = textAt(group, end)
			size += 4 + end - start
			if first, _ := endWords(group, start, end); !c.surrounds(first) {
				c.include(start, end)
			}
		}
	}
	c.fitted = size
	if size < pageBytes {
		return len(present)
	}
	for ; count > 0; rows++ {
		count -= int(present[rows])
	}
	return rows
}

func (c *textColumn) appendNext(dst []byte, _ int) []byte {
	dst = slices.Grow(dst, c.fitted)
	for c.fitted > 0 {
		r := &c.runs[0]
		size := min(r.end-r.start, c.fitted)
		dst = append(dst, c.group[r.start:][:size]...)
		r.start, c.fitted = r.start+size, c.fitted-size
		if r.start == r.end {
			c.runs = c.runs[1:]
		}
	}
	return dst
}

// surrounds reports whether a text lies between the extremes by its first bytes alone, as most do.
func (c *textColumn) surrounds(first uint64) bool {
	word := bits.ReverseBytes64(first)
	return word > c.lowWord && word < c.highWord
}

func (c *textColumn) include(start, end int) {
	text := c.group[start:end]
	first, _ := endWords(c.group, start, end)
	word := bits.ReverseBytes64(first)
	if c.low == nil {
		c.low, c.high, c.lowWord, c.highWord = text, text, word, word
	}
	if word <= c.lowWord && bytes.Compare(text, c.low) < 0 {
		c.low, c.lowWord = text, word
	}
	if word >= c.highWord && bytes.Compare(text, c.high) > 0 {
		c.high, c.highWord = text, word
	}
}

// maxBound is the longest text that goes into the footer as a bound.
const maxBound = 256

func (c *textColumn) bounds() (least, most []byte) {
	if max(len(c.low), len(c.high)) > maxBound {
		return nil, nil
	}
	return bytes.Clone(c.low), bytes.Clone(c.high)
}
