package pages

import (
	"errors"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/vector"
)

// levels holds those of a page as it stores them. An entry's repetition level says which list it adds an element to,
// and is 0 at the start of a row. Its definition level says how far down the column's path there is a value.
type levels struct{ repetitions, definitions []byte }

var errBadLevel = errors.New("a level is higher than its schema allows")

// sizedLevels reads those of a page of the first version, which has each kind after its length, if it has it at all.
func (p *Page) sizedLevels(next func() ([]byte, error)) (l levels, err error) {
	take := func(highest int, encoding format.Encoding) (sized []byte) {
		switch {
		case highest == 0 || err != nil:
		case encoding != format.RLE:
			err = unsupported(encoding)
		default:
			sized, err = next()
		}
		return sized
	}
	h := &p.header.DataPageHeader.V
	l.repetitions = take(p.column.Lists, h.RepetitionLevelEncoding)
	l.definitions = take(p.column.depth, h.DefinitionLevelEncoding)
	return l, err
}

// findLevels sets Repetitions and Definitions.
func (p *Page) findLevels(l levels) error {
	if p.header.Type == format.DataPageV2 && p.compressed() {
		// They lie in the decoder's memory, which the next page will take.
		p.kept = append(append(padded(p.kept, len(l.repetitions)+len(l.definitions))[:0], l.repetitions...),
			l.definitions...)
		l = levels{p.kept[:len(l.repetitions)], p.kept[len(l.repetitions):]}
	}
	if err := p.Repetitions.findLevels(l.repetitions, p.column.Lists, p.Count); err != nil {
		return err
	}
	return p.Definitions.findLevels(l.definitions, p.column.depth, p.Count)
}

func (c *Codes) findLevels(data []byte, highest, total int) error {
	if highest == 0 {
		c.runs = append(c.runs[:0], codeRun{int32(total), ^0})
		return nil
	}
	reach, err := c.find(data, uint(bits.Len(uint(highest))), total)
	if reach > highest+1 {
		return errBadLevel
	}
	return err
}

// MarkUpTo gives a mask a bit for each entry whose repetition level is at most some level, and returns their number.
func (p *Page) MarkUpTo(level int, into *Presence) int {
	return p.mark(&p.Repetitions, 0, level, into)
}

// MarkFrom gives a mask a bit for each entry whose definition level is at least some level, and returns their number.
func (p *Page) MarkFrom(level int, into *Presence) int {
	return p.mark(&p.Definitions, level, p.column.depth, into)
}

func (p *Page) mark(levels *Codes, low, high int, into *Presence) int {
	const stride = 2048
	var set [4]uint64
	for level := low; level <= high; level++ {
		set[level/64] |= 1 << (level % 64)
	}
	var words [stride / 64]uint64
	into.Reset(p.Count)
	for from := 0; from < p.Count; from += stride {
		count := min(p.Count-from, stride)
		vector.Members(words[:], levels.Unpack(&p.narrow, from, from+count), set[:])
		for i := 0; i < count; i += 64 {
			taken := min(count-i, 64)
			into.Append(words[i/64]&vector.Low(taken), taken)
		}
	}
	return into.Finish()
}
