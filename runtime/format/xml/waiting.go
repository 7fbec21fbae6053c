package xml

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

// A parent's field may come after its rows, or come a second time there. So rows wait in the queue of each parent that
// a field reads an element of, from the inside out, and take that parent's values as they leave.

// mostWaiting is the size of the rows that wait for one parent in memory. Past it they go to disk, unless the parent
// has shown all its fields: a feed with a header must not wait for its own end. It is no share of --memory, since it
// decides what becomes of a field that then repeats.
const mostWaiting = 4 << 20

// queue holds records, first those of head, then those on disk, and then those of tail.
type queue struct {
	head, tail []byte
	spilled    []stretch
	// buffer is the memory of head.
	buffer []byte
}

type stretch struct {
	offset int64
	size   int
}

func (q *queue) isEmpty() bool { return len(q.head) == 0 && len(q.tail) == 0 && len(q.spilled) == 0 }

func (q *queue) spill(space *spill.Space) error {
	offset, err := space.Write(q.tail)
	q.spilled, q.tail = append(q.spilled, stretch{offset, len(q.tail)}), q.tail[:0]
	return err
}

// pop returns the first record, which lasts until the next is taken or added.
func (q *queue) pop(space *spill.Space) (record, error) {
	switch {
	case len(q.head) > 0:
	case len(q.spilled) == 0:
		q.head, q.tail = q.tail, q.tail[:0]
	default:
		first := q.spilled[0]
		q.buffer = slices.Grow(q.buffer[:0], first.size)
		q.head, q.spilled = q.buffer[:first.size], q.spilled[1:]
		if err := space.Read(q.head, first.offset); err != nil {
			return nil, err
		}
		space.Discard(first.offset, int64(first.size))
	}
	r := record(q.head[:record(q.head).size()])
	q.head = q.head[len(r):]
	return r, nil
}

// release lets the rows of the level's element go, with the values that it has now.
func (p *parser) release(l *level) {
	for _, f := range l.fields {
		if f.doubt != nil && f.state == absent {
			p.spoilField(f, f.doubt)
		}
	}
	l.values, l.released = appendFields(l.values[:0], l.fields), true
	p.hasBacklog = p.hasBacklog || !l.waiting.isEmpty()
}

// nextStop returns where a record goes that has the fields of a level and of all below: to the queue of a parent, or
// out if there is none.
func (p *parser) nextStop(from int) (parent *level, bytes *[]byte) {
	for _, l := range slices.Backward(p.levels[:from]) {
		if !l.released {
			return l, &l.waiting.tail
		}
	}
	return nil, &p.out.bytes
}

// arrive ends a record that was begun at a place of its next stop. It adds the values of the parents on the way.
func (p *parser) arrive(from int, parent *level, bytes *[]byte, start int) {
	for _, l := range slices.Backward(p.levels[:from]) {
		if l == parent {
			break
		}
		*bytes = append(*bytes, l.values...)
	}
	record((*bytes)[start:]).seal()
	switch {
	case parent == nil:
		p.out.starts = append(p.out.starts, start)
	case len(*bytes) < p.mostWaiting:
	case !slices.ContainsFunc(parent.fields, p.isUnseen):
		p.release(parent)
	default:
		p.fail(parent.waiting.spill(p.space))
	}
}

func (p *parser) isUnseen(f *field) bool {
	inStartTag := f.Steps == nil && f.Part == xpath.Attribute
	return !inStartTag && (f.state == absent || slices.Contains(p.reading, f))
}

// drain moves on one record that need wait no more. Those of outer parents are the older.
func (p *parser) drain() {
	for _, l := range p.levels {
		if !l.released || l.waiting.isEmpty() {
			continue
		}
		r, err := l.waiting.pop(p.space)
		if err != nil {
			p.fail(err)
			return
		}
		parent, bytes := p.nextStop(l.index)
		start := len(*bytes)
		*bytes = append(append(*bytes, r...), l.values...)
		p.arrive(l.index, parent, bytes, start)
		return
	}
	p.hasBacklog = false
}

// emit makes a row of the element of a level. For a parent, the fields of the levels below it are absent.
func (p *parser) emit(l *level, line int64, raw []byte, problem *flaw) {
	from := l.index
	if l != p.row {
		from++
	}
	parent, bytes := p.nextStop(from)
	start := len(*bytes)
	r := appendCell(appendHeader(*bytes, line, p.emptyParents), present, raw)
	if problem == nil {
		r = appendCell(r, absent, nil)
	} else {
		r = appendCell(r, problem.state, []byte(problem.String()))
	}
	for _, below := range slices.Backward(p.levels[from:]) {
		if below != l {
			below.reset()
		}
		r = appendFields(r, below.fields)
	}
	*bytes, p.emptyParents = r, 0
	p.arrive(from, parent, bytes, start)
}

func (l *level) reset() {
	for _, f := range l.fields {
		f.state, f.text, f.doubt = absent, f.text[:0], nil
	}
}
