package pages

import (
	"encoding/binary"
	"sort"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
)

// Codes is small numbers as a page has them, in repeated and in bit-packed runs. They stay so until a block needs
// some, since they would take several times the memory, and leave the processor's cache before they were used.
type Codes struct {
	data  []byte
	width uint
	runs  []codeRun
}

// codeRun ends before an index. Its codes are packed from an offset of the data, or are all the complement of that.
type codeRun struct{ end, offset int32 }

// Any reports whether there are codes.
func (c *Codes) Any() bool { return len(c.runs) > 0 }

// find notes the runs of so many codes, and returns one more than the highest. Unlike parquet-go's decoder, it does not
// allocate what a run claims to need. Data must be followed by padding.
func (c *Codes) find(data []byte, width uint, total int) (reach int, err error) {
	c.data, c.width, c.runs = data, width, c.runs[:0]
	var highest int32
	for at, end := 0, 0; end < total; {
		header, n := binary.Uvarint(data[at:])
		if n <= 0 {
			return 0, errShort
		}
		count, packed, size := int(min(header>>1, uint64(total-end))), header&1 == 1, int(width+7)/8
		if packed {
			count = min(8*count, total-end)
			size = (count*int(width) + 7) / 8
		}
		if at += n; size > len(data)-at {
			return 0, errShort
		}
		switch end += count; {
		case count == 0:
		case packed && width > 0:
			highest = max(highest, vector.Highest(data[at:], count, width))
			c.runs = append(c.runs, codeRun{int32(end), int32(at)})
		default:
			code := int32(binary.LittleEndian.Uint32(data[at:at+4]) & (1<<width - 1))
			highest, c.runs = max(highest, code), append(c.runs, codeRun{int32(end), ^code})
		}
		at += size
	}
	return int(highest) + 1, nil
}

// Unpack returns the codes between two indexes, in some memory that it may replace.
func (c *Codes) Unpack(memory *[]int32, from, to int) []int32 {
	i := sort.Search(len(c.runs), func(i int) bool { return int(c.runs[i].end) > from })
	start := 0
	if i > 0 {
		start = int(c.runs[i-1].end)
	}
	// Only every eighth code of a run starts at a byte.
	first := from - (from-start)%vector.Lanes
	*memory = ResizeCodes(*memory, to-first)
	for at := first; at < to; i++ {
		run := c.runs[i]
		dst := (*memory)[at-first : min(int(run.end), to)-first]
		if run.offset >= 0 {
			vector.Unpack(dst, c.data[int(run.offset)+(at-start)/8*int(c.width):], c.width)
		} else {
			for k, v := 0, ^run.offset; k < len(dst); k += vector.Lanes {
				lanes := dst[k : k+vector.Lanes]
				lanes[0], lanes[1], lanes[2], lanes[3], lanes[4], lanes[5], lanes[6], lanes[7] = v, v, v, v, v, v, v, v
			}
		}
		at, start = int(run.end), int(run.end)
	}
	return (*memory)[from-first:]
}

// ResizeCodes returns room for so many codes, and for what the kernels need after them.
func ResizeCodes(s []int32, n int) []int32 { return resize(s, n+vector.Lanes)[:n] }
