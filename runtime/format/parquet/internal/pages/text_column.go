package pages

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"hash/maphash"
	"math/bits"
	"slices"
	"sort"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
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

// run is the offsets of some texts that are end to end, and the index of the first in its column.
type run struct{ start, end, index int }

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

// The seed decides where entries sit in a table, never their order in a file.
var seed = maphash.MakeSeed()

// hashStretch serves [dictionary.mayPay], whose answer shapes the file. So it does without the seed.
func (c *textColumn) hashStretch(into *[stretch]uint64, from int) {
	i := sort.Search(len(c.runs), func(i int) bool { return c.runs[i].index > from }) - 1
	end := skipTexts(c.group, c.runs[i].start, from-c.runs[i].index)
	for n := range into {
		for end == c.runs[i].end {
			i++
			end = c.runs[i].start
		}
		var start int
		start, end = textAt(c.group, end)
		first, last := endWords(c.group, start, end)
		if end-start > 16 {
			first = uint64(crc32.ChecksumIEEE(c.group[start:end]))
		}
		into[n] = mix(first, last)
	}
}

// prefetch has a run loaded while an earlier one is read.
func (c *textColumn) prefetch(after int) {
	const ahead, most = 2, 4 << 10
	if after+ahead < len(c.runs) {
		r := c.runs[after+ahead]
		vector.Prefetch(c.group[r.start:min(r.end, r.start+most)])
	}
}

func (c *textColumn) appendDistinct(dst []byte, d *dictionary) (_ []byte, entries int) {
	if !d.mayPay(c.count, c.hashStretch) {
		return dst, 0
	}
	d.width = tableBits(c.count)
	table, codes := d.prepare(c.count, 1<<d.width)
	d.keys, d.size = d.keys[:0], 0
	for i, r := range c.runs {
		c.prefetch(i)
		for at := r.start; at < r.end; {
			start, end := textAt(c.group, at)
			if end-start <= vector.LongestKey && r.end+len(vector.Key{}) <= cap(c.group) {
				count, size := vector.FindKeys(codes, c.group[at:r.end], table, d.width, d.keys)
				if codes, at = codes[count:], at+size; at == r.end {
					break
				}
				start, end = textAt(c.group, at)
			}
			codes[0] = d.addText(c.group, start, end)
			if len(d.keys) > mostEntries(c.count) || d.size > pageBytes {
				return dst, 0
			}
			codes, at = codes[1:], end
		}
	}
	dst = slices.Grow(dst, d.size)
	for _, start := range d.starts[:len(d.keys)] {
		_, end := textAt(c.group, start-4)
		dst = append(dst, c.group[start-4:end]...)
		c.include(start, end)
	}
	return dst, len(d.keys)
}

// addText returns the code of a text, which may be new. The key of a long one is its length and a hash.
func (d *dictionary) addText(group []byte, start, end int) int32 {
	var key vector.Key
	var at int
	text := group[start:end]
	if len(text) <= vector.LongestKey {
		copy(key[:], group[start-4:end])
		at = key.Home(d.width)
	} else {
		hash := maphash.Bytes(seed, text)
		binary.LittleEndian.PutUint64(key[:], uint64(len(text))|hash<<32)
		at = int(hash >> (64 - d.width))
	}
	for ; d.table[at] != 0; at = (at + 1) & (len(d.table) - 1) {
		if code := d.table[at] - 1; d.keys[code] == key && bytes.Equal(group[d.starts[code]:][:len(text)], text) {
			return code
		}
	}
	d.keys, d.starts = append(d.keys, key), append(d.starts[:len(d.keys)], start)
	d.table[at], d.size = int32(len(d.keys)), d.size+4+len(text)
	return d.table[at] - 1
}

// fit ends a page with the value that takes it to pageBytes.
func (c *textColumn) fit(present *vector.Mask, from, rows int) int {
	count, size, most := 0, 0, present.Count(from, from+rows)
	for i := 0; count < most && size < pageBytes; i++ {
		r := c.runs[i]
		if i+1 < len(c.runs) && count+c.runs[i+1].index-r.index <= most && size+r.end-r.start < pageBytes {
			count, size = count+c.runs[i+1].index-r.index, size+r.end-r.start
			continue
		}
		var start int
		for end := r.start; end < r.end && count < most && size < pageBytes; count++ {
			start, end = textAt(c.group, end)
			size += 4 + end - start
		}
	}
	c.fitted = size
	if size < pageBytes {
		return rows
	}
	for rows = 0; count > 0; rows++ {
		count -= int(present.At(from+rows, 1))
	}
	return rows
}

// appendNext notes the extremes on its way, after the copy has brought the texts into the cache.
func (c *textColumn) appendNext(dst []byte, _ int) []byte {
	dst = slices.Grow(dst, c.fitted)
	for group := c.group; c.fitted > 0; {
		c.prefetch(0)
		r := &c.runs[0]
		last := min(r.end, r.start+c.fitted)
		dst, c.fitted = append(dst, group[r.start:last]...), c.fitted-(last-r.start)
		var start, count int
		for end := r.start; end < last; count++ {
			start, end = textAt(group, end)
			if first, _ := endWords(group, start, end); !c.surrounds(first) {
				c.include(start, end)
			}
		}
		if r.start, r.index = last, r.index+count; last == r.end {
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
