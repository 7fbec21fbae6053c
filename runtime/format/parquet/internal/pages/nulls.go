package pages

import (
	"encoding/binary"
	"math/bits"
	"sort"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
)

// Presence says which of some rows have a value. Nulls take no room among the values, so a row's value is found by its
// rank: the number of rows before it that have one.
type Presence struct {
	// Sparse says that some are null. Only then is the rest set.
	Sparse bool
	vector.Mask
	// ranks has that of the first row of each word.
	ranks []int32
}

// Finish follows the last row, and returns the number that have a value.
func (p *Presence) Finish() (count int) {
	words := p.Words()
	p.ranks = resize(p.ranks, len(words))
	for i, word := range words {
		p.ranks[i] = int32(count)
		count += bits.OnesCount64(word)
	}
	p.ranks, p.Sparse = append(p.ranks, int32(count)), count < p.Len()
	return count
}

// Rank returns that of a row, which may be the one after the last.
func (p *Presence) Rank(row int) int {
	if !p.Sparse {
		return row
	}
	return int(p.ranks[uint(row)/64]) + bits.OnesCount64(p.At(row&^63, row&63))
}

// Window returns a bit for each of up to 64 rows that has a value.
func (p *Presence) Window(row, rows int) uint64 {
	if !p.Sparse {
		return vector.Low(rows)
	}
	return p.At(row, rows)
}

// Find returns the row that has a value and some rank, or else the number of rows. It must follow Finish.
func (p *Presence) Find(rank int) int {
	words := p.Words()
	i := sort.Search(len(words), func(i int) bool { return int(p.ranks[i+1]) > rank })
	if i == len(words) {
		return p.Len()
	}
	return 64*i + bits.TrailingZeros64(vector.Deposit(1<<(rank-int(p.ranks[i])), words[i]))
}

// Keep takes some rows of another mask, but only those that have a bit in a third. If it is then Sparse, they have the
// ranks that they had. It returns the first of the rows that is left out although it has a value, or else their number.
func (p *Presence) Keep(all *Presence, first int, wanted *Presence, firstWanted, rows int) (lost int) {
	p.Reset(rows)
	lost = rows
	for row := 0; row < rows; row += 64 {
		count := min(rows-row, 64)
		word, mask := all.Window(first+row, count), wanted.Window(firstWanted+row, count)
		if word&^mask != 0 {
			lost = min(lost, row+bits.TrailingZeros64(word&^mask))
		}
		p.Append(vector.Extract(word, mask), bits.OnesCount64(mask))
	}
	p.Finish()
	for i, before := 0, int32(all.Rank(first)); i < len(p.ranks); i++ {
		p.ranks[i] += before
	}
	return lost
}

// LongestStep returns the most rows from one that has a value, or the first, to the next that has one, or the end.
func (p *Presence) LongestStep() (longest int) {
	last := 0
	for i, word := range p.Words() {
		for ; word != 0; word &= word - 1 {
			row := 64*i + bits.TrailingZeros64(word)
			longest, last = max(longest, row-last), row
		}
	}
	return max(longest, p.Len()-last)
}

// countPresent sets Present, and returns the number of rows that are not null. Levels must be followed by padding.
func (p *Page) countPresent(levels []byte) (present int, err error) {
	depth := p.column.depth
	// Most pages have no null, and say so with one run.
	run, n := binary.Uvarint(levels)
	if depth == 0 || n > 0 && n < len(levels) && run == uint64(p.Count)<<1 && int(levels[n]) == depth {
		p.Present.Sparse = false
		return p.Count, nil
	}
	if depth == 1 {
		p.Present.Reset(p.Count)
		err = copyRuns(&p.Present.Mask, levels, p.Count)
		return p.Present.Finish(), err
	}
	if p.Wanted == OnlyValues {
		if err := p.Definitions.findLevels(levels, depth, p.Count); err != nil {
			return 0, err
		}
	}
	return p.MarkFrom(depth, &p.Present), nil
}

// copyRuns reads runs such as [Codes] has, of one bit, and leaves them as bits.
func copyRuns(dst *vector.Mask, src []byte, rows int) error {
	for rows > 0 {
		header, n := binary.Uvarint(src)
		if n <= 0 {
			return errShort
		}
		count, packed, size := int(min(header>>1, uint64(rows))), header&1 == 1, 1
		if packed {
			count = min(8*count, rows)
			size = (count + 7) / 8
		}
		if src = src[n:]; size > len(src) {
			return errShort
		}
		for done := 0; done < count; done += 64 {
			word, taken := -uint64(src[0]&1), min(count-done, 64)
			if packed {
				word = binary.LittleEndian.Uint64(src[done/8:][:8])
			}
			dst.Append(word&vector.Low(taken), taken)
		}
		rows, src = rows-count, src[size:]
	}
	return nil
}
