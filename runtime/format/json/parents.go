package json

import (
	"cmp"
	"slices"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/value"
)

// level holds the parents that a chunk has at one depth.
type level struct {
	parser parser
	walker walker
	// text holds the parents without their elements, and records the place of each in it.
	text    []byte
	records []record
	parents []parent
	// values has, for each parent that has been read, the place in the text of each field of the level.
	values []span
	read   int
	// held is the only parent, if that is a large one.
	held *outer
	// copied is the offset in the chunk up to which the last parent is in the text.
	copied int
	// sound says that any parent has had no flaw.
	sound bool
}

// parent is an element that has, or should have, an array of others.
type parent struct {
	// raw is its place in the chunk, and up the index of its own parent in the level above.
	raw record
	up  int32
	// Its rows are those of the tree from firstRow up to endRow. It has at least one.
	firstRow, endRow int32
	// broken says that it could not be taken apart.
	broken bool
}

func newLevel(p *paths) *level {
	l := &level{parser: *newParser(p)}
	l.walker = newWalker(&l.parser)
	return l
}

// hold empties the level, but for a large parent if there is one. That is read only once, however many chunks it has.
func (l *level) hold(o *outer) {
	if o != nil && o == l.held {
		return
	}
	l.held, l.text, l.records, l.parents, l.values, l.read = o, l.text[:0], l.records[:0], l.parents[:0], l.values[:0], 0
	if o != nil {
		l.text = append(l.text, o.text...)
		l.records, l.parents = append(l.records, record{end: int32(len(o.text))}), append(l.parents, parent{})
	}
}

// dropFrom forgets the parents whose rows start at or after one.
func (l *level) dropFrom(row int) {
	count := len(l.parents)
	for count > 0 && int(l.parents[count-1].firstRow) >= row {
		count--
	}
	l.parents, l.records = l.parents[:count], l.records[:count]
}

// finding is what is amiss with a parent: a flaw, or else keys that no field reads.
type finding struct {
	depth, index int
	flaw         flaw
	others       []string
}

// readParents finds the values of every parent. It returns what is amiss, in the order of the text.
func (t *tree) readParents() (findings []finding) {
	for depth, l := range t.levels {
		l.text = pad(l.text)
		for l.read < len(l.records) {
			batch := l.records[l.read:min(l.read+format.BatchRows, len(l.records))]
			unsure := l.walker.check(l.walker.walk(l.text, batch, 0)) | t.oddRoutes(depth)
			for at := range batch {
				if unsure>>at&1 == 0 && !l.parents[l.read].broken {
					l.takeWalked(at)
				} else if f := t.parse(depth); f.flaw.code != "" || f.others != nil {
					findings = append(findings, f)
				}
				l.read++
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Compare(t.parentOf(a).firstRow, t.parentOf(b).firstRow)
	})
	return findings
}

// inheritedSize returns the most bytes that a row can have from its parents.
func (t *tree) inheritedSize() (size int) {
	for _, l := range t.levels {
		most := 0
		for values := range slices.Chunk(l.values, max(len(l.parser.paths.ofField), 1)) {
			sum := 0
			for _, v := range values {
				sum += int(v.end - v.start)
			}
			most = max(most, sum)
		}
		size += most
	}
	return size
}

func (t *tree) parentOf(f finding) *parent { return &t.levels[f.depth].parents[f.index] }

// oddRoutes returns a bit for each parent of the batch that has something else where an array belongs.
func (t *tree) oddRoutes(depth int) (odd uint64) {
	l := t.levels[depth]
	for keys, opener := range t.shape.route(depth) {
		s := &l.walker.strips[l.parser.paths.slots[keys]]
		odd |= s.present &^ s.opensWith(opener)
	}
	return odd
}

func (l *level) takeWalked(at int) {
	l.sound = true
	for _, slot := range l.parser.paths.ofField {
		l.values = append(l.values, l.walker.valueAt(&l.walker.strips[slot], at))
	}
}

// parse gives the next parent of a level to its parser. A flawed one keeps the values that came before the flaw.
func (t *tree) parse(depth int) finding {
	l := t.levels[depth]
	p, r, it := &l.parser, l.records[l.read], l.parents[l.read]
	sound := !it.broken && p.check(value.View(l.text[r.start:r.end])) && t.shape.checkRoute(depth, p)
	l.sound = l.sound || sound
	if l.held == nil && (it.broken || !sound && p.flaw.code == badJSON) {
		// The place of the flaw is to be that in the text which the reject shows.
		r.start = int32(len(l.text))
		l.text = pad(append(l.text, t.buffer[it.raw.start:it.raw.end]...))
		if p.parse(value.View(l.text[r.start:])) {
			p.fail(0, "its brackets do not match")
		}
	}
	for _, slot := range p.paths.ofField {
		v := p.values[slot]
		l.values = append(l.values, span{v.start + r.start, v.end + r.start, v.kind})
	}
	f := finding{depth: depth, index: l.read, others: p.others}
	p.others = nil
	if !sound {
		f.flaw = flaw{p.flaw.code, p.problem(new(value.Arena)), p.flaw.at}
	}
	return f
}

// reject makes one row of a flawed parent, unless it is within another.
func (t *tree) reject(f finding) {
	it := t.parentOf(f)
	if t.owners[it.firstRow].flaw != 0 {
		return
	}
	t.flaws, t.unusual = append(t.flaws, f.flaw), true
	for row := it.firstRow; row < it.endRow; row++ {
		t.owners[row].flaw = swallowed
	}
	t.rows[it.firstRow] = it.raw
	t.owners[it.firstRow] = owner{level: int32(f.depth), parent: int32(f.index), flaw: int32(len(t.flaws))}
}

// swallowed is the flaw of a row whose parent is rejected.
const swallowed = -1

// prune drops the rows of rejected parents, and counts the empty ones that are not to be kept.
func (t *tree) prune() {
	if !t.unusual {
		return
	}
	count := 0
	for row, o := range t.owners {
		switch {
		case o.flaw == swallowed:
		case o.flaw == 0 && int(o.level) < len(t.levels) && !t.shape.keepEmpty:
			t.empties++
		default:
			o.empties = t.empties
			t.rows[count], t.owners[count] = t.rows[row], o
			count++
		}
	}
	t.endAt(count)
}

func (t *tree) endAt(row int) { t.rows, t.owners = t.rows[:row], t.owners[:row] }
