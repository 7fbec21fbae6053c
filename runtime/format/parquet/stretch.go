package parquet

import (
	"fmt"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// stretch is the slots of a group that make one block, and the pages that hold them.
type stretch struct {
	// They are so many slots of a page of the lead, from the first on. Without a lead they are records.
	lead         *page
	first, slots int
	// records counts those of the file that have started before.
	records int64
	// holds has one for each track of each field.
	holds []hold
	// used lists the pages that must not be recycled before the next block.
	used []*page
}

// hold is the part of a track that a stretch needs. Only its first slot may go on in further pages.
type hold struct {
	*track
	pages []*page
	// That slot starts at the entry first. Whole is the number of slots that the pages hold from there.
	first, whole int
}

// startsAt returns the number of slots of a level that start within the first so many of the stretch.
func (st *stretch) startsAt(level, slots int) int {
	if st.lead == nil || level == len(st.lead.starts) {
		return slots
	}
	starts := &st.lead.starts[level]
	return starts.Rank(st.first+slots) - starts.Rank(st.first)
}

// touches returns the number of slots of a level that the stretch lies in.
func (st *stretch) touches(level int) int {
	return 1 + st.startsAt(level, st.slots) - st.startsAt(level, 1)
}

// within returns how many of its own slots lie in the first so many that the stretch touches at a level.
func (st *stretch) within(level, slots int) int {
	if st.lead == nil || level == len(st.lead.starts) || slots == 0 {
		return slots
	}
	starts := &st.lead.starts[level]
	return starts.Find(starts.Rank(st.first+1)+slots-1) - st.first
}

// lineOf returns the number in its file of the record that a slot lies in.
func (st *stretch) lineOf(slot int) int64 { return st.records + int64(st.startsAt(0, slot+1)) }

// filled returns the number of slots that have an element.
func (st *stretch) filled() int {
	return st.lead.filled.Rank(st.first+st.slots) - st.lead.filled.Rank(st.first)
}

// upToElement returns the number of slots up to and with one that has an element, counted from 0.
func (st *stretch) upToElement(nth int) int {
	return st.lead.filled.Find(st.lead.filled.Rank(st.first)+nth) + 1 - st.first
}

// cut gives the cursor the next stretch of a group, which has no slots at its end. The reader must be locked.
func (c *cursor) cut(s *span) (err error) {
	r, g, st := c.reader, s.group, &c.stretch
	for _, t := range g.tracks {
		if len(t.pages) == 0 {
			r.fetch(t) // all at once, so that other workers can help
		}
	}
	st.lead, st.first, st.records = nil, 0, s.firstRow+g.seen[0]
	slots := s.rows - int(g.seen[0])
	if g.lead != nil {
		next := g.seen[g.lead.level]
		if st.lead, err = c.seek(g.lead, next); st.lead == nil {
			slots = 0
		} else {
			st.first = int(next - g.lead.passed)
			slots, g.lead.entry = st.lead.slots-st.first, st.first
		}
	}
	if err == nil && slots == 0 {
		return c.finish(s)
	}
	if err == nil {
		err = c.holdTracks(g)
	}
	if err != nil {
		return err
	}
	st.slots = st.limit(min(slots, r.run.RowSetSize), blockBytes*r.run.BlockScale)
	if r.dropsEmpty() && st.filled() > 0 {
		// Empty parents go with the row after them, so that a run which ends early counts the same in any blocks.
		st.slots = st.upToElement(st.filled() - 1)
	}
	for level := range g.seen {
		g.seen[level] += int64(st.startsAt(level, st.slots))
	}
	st.use(st.lead)
	for _, h := range st.holds {
		st.use(h.dictionary)
		st.use(h.pages...)
	}
	return nil
}

func (st *stretch) use(pages ...*page) {
	for _, p := range pages {
		if p != nil {
			p.unread++
			st.used = append(st.used, p)
		}
	}
}

// releaseStretch lets go of the pages of a block that is done.
func (r *Reader) releaseStretch(st *stretch) {
	for _, p := range st.used {
		r.releasePage(p, p.track.field, 1)
	}
	for i := range st.holds {
		clear(st.holds[i].pages)
	}
	clear(st.used)
	st.used, st.holds, st.slots = st.used[:0], st.holds[:0], 0
}

func (c *cursor) holdTracks(g *group) error {
	st := &c.stretch
	for _, tracks := range g.ofField {
		for _, t := range tracks {
			st.holds = slices.Grow(st.holds, 1)[:len(st.holds)+1] // with the memory that it had
			slot := g.seen[t.level] + int64(st.startsAt(t.level, 1)) - 1
			if err := c.hold(&st.holds[len(st.holds)-1], t, slot); err != nil {
				return err
			}
		}
	}
	return nil
}

// hold finds the pages of a slot.
func (c *cursor) hold(h *hold, t *track, slot int64) error {
	p, err := c.seek(t, slot)
	if err != nil {
		return err
	}
	if p == nil {
		return t.source.failure(t.binding, errDisagree)
	}
	nth := int(slot - t.passed)
	*h = hold{track: t, pages: append(h.pages[:0], p), first: nth, whole: p.slots - nth}
	if t.deep() {
		// A slot is known to be whole once the next has started.
		h.first, h.whole = p.firsts.Find(nth), h.whole-1
	}
	t.entry = h.first
	for size := 0; h.whole == 0; {
		if p, err = c.pageAt(t, len(h.pages)); p == nil {
			h.whole = 1
			return err
		}
		h.pages, h.whole = append(h.pages, p), p.slots
		if size += max(p.Size, p.Count); p.slots == 0 && size > inputs.MaxRecord {
			return t.source.failureAt(c.lineOf(0), t.binding, errTooLong)
		}
	}
	return nil
}

var errTooLong = fmt.Errorf("one list or map takes over %d MiB; read its elements with rows", inputs.MaxRecord>>20)

// limit lowers a number of slots to what the holds have, and to what keeps a block near a size.
func (st *stretch) limit(slots, size int) int {
	usual, worst, repeated := 1, 1, 1
	for _, h := range st.holds {
		last := h.pages[len(h.pages)-1]
		longest := h.keyWidth()
		if h.dictionary != nil {
			longest += h.dictionary.longest
		}
		usual, worst = usual+last.width()+h.dictionary.width()+h.keyWidth(), worst+longest
		for i := 0; h.ofParent() && i < len(h.pages); i++ {
			repeated += (longest + h.pages[i].longest) * h.pages[i].longestSlot
		}
	}
	entries := max(min(size/usual, mostBlockBytes/worst), 1)
	slots = min(slots, max(mostBlockBytes/repeated, 1))
	for _, h := range st.holds {
		fitting := entries
		if h.deep() {
			last, from := h.pages[len(h.pages)-1], 0
			if len(h.pages) == 1 {
				from = h.first
			}
			fitting = max(last.firsts.Rank(min(from+entries, last.Count))-last.firsts.Rank(from)-1, 1)
		}
		slots = min(slots, st.within(h.level, min(h.whole, fitting)))
	}
	return slots
}

// keyWidth estimates what an entry adds to a JSON text, apart from a text of its own.
func (t *track) keyWidth() int {
	if t.givesColumn() {
		return 0
	}
	return len(t.Name) + 8
}
