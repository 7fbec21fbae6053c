package parquet

import (
	"cmp"
	"math"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// A page of a column inside a list does not say which rows it holds until it is decoded. So a nested source is not
// laid out as spans. Each column is a track, whose pages are fetched ahead and decoded by any worker, and blocks are
// then cut from the decoded pages.
//
// At each level, a column has a slot for each element, and one for each parent that has none. So all the columns below
// a level have the same slots at it. The lead is a column inside the rows, whose levels say which slots are rows, and
// which parents they have.

// group is a row group of a nested source.
type group struct {
	// ofField holds the tracks of each field, and tracks those of all, and the lead. That is nil without rows.
	ofField [][]*track
	tracks  []*track
	lead    *track
	// seen counts the slots of each level that have started in the blocks so far.
	seen []int64
}

// track is a column of a group.
type track struct {
	*binding
	source *source
	// field chooses the spare pages.
	field  int
	wanted pages.Wanted
	leads  bool

	chunk   pages.Chunk
	entries int64
	// err follows the pages.
	err        error
	dictionary *page
	// pages are fetched and not passed. They hold so many waiting entries, and blocks have come up to entry.
	pages   []*page
	waiting int64
	entry   int
	// passed counts the slots that start before those pages.
	passed int64
}

// deep reports whether a slot may take many entries, and so go on in the next page.
func (t *track) deep() bool { return t.Lists > t.level }

// givesColumn reports whether the values are those of a field as they are.
func (t *track) givesColumn() bool {
	return t.wanted == pages.OnlyValues || t.leads && t.wanted == pages.ValuesAndLevels
}

// ofParent reports whether many rows may have one value.
func (t *track) ofParent() bool { return t.level < len(t.source.lists) }

// layout is what the levels of a track's page say.
type layout struct {
	// slots counts those that start in the page. In a deep track, firsts marks their first entries, and none takes
	// more of the page than longestSlot.
	slots, longestSlot int
	firsts             pages.Presence
	// A page of the lead has a bit for each slot that is filled by an element, and for each that starts a slot of
	// a level above.
	filled pages.Presence
	starts []pages.Presence
}

func (p *page) lay() {
	t := p.track
	p.slots, p.longestSlot = p.Count, 1
	if t.deep() {
		p.slots = p.MarkUpTo(t.level, &p.firsts)
		if t.ofParent() {
			p.longestSlot = p.firsts.LongestStep()
		}
	}
	if !t.leads {
		return
	}
	bySlot := func(mask *pages.Presence) {
		if t.deep() {
			byEntry := *mask
			*mask = pages.Presence{}
			mask.Keep(&byEntry, 0, &p.firsts, 0, p.Count)
		}
	}
	p.MarkFrom(t.source.lists[t.level-1].Defined+1, &p.filled)
	bySlot(&p.filled)
	p.starts = resize(p.starts, t.level)
	for level := range p.starts {
		p.MarkUpTo(level, &p.starts[level])
		bySlot(&p.starts[level])
	}
}

// addGroup adds a span for the whole of the next row group, which must have rows. If none of them is wanted, they are
// only counted.
func (r *Reader) addGroup(from *source) error {
	number, depth := from.nextGroup, len(from.lists)
	g := &group{ofField: make([][]*track, len(from.bindings)), seen: make([]int64, depth+1)}
	s := &span{source: from, firstRow: from.nextRow, rows: int(from.file.Rows[number]), group: g}
	s.groupOffset = from.offsetOf(from.groupEnd)
	s.passedOver = from.sound && from.isExcluded(number, r.bounds)
	add := func(b *binding, field int, wanted pages.Wanted) *track {
		t := &track{binding: b, source: from, field: field, wanted: wanted}
		g.tracks = append(g.tracks, t)
		return t
	}
	for k := range from.bindings {
		switch b := &from.bindings[k]; {
		case s.passedOver, from.sound && r.columns[k].Unused:
		case b.index == inputs.Absent:
			g.ofField[k] = []*track{}
		case b.assembly != nil:
			for i := range b.assembly.leaves {
				g.ofField[k] = append(g.ofField[k], add(&b.assembly.leaves[i], k, pages.ValuesAndLevels))
			}
		default:
			g.ofField[k] = []*track{add(b, k, pages.OnlyValues)}
			if g.lead == nil && depth > 0 && b.level == depth {
				g.lead = g.ofField[k][0]
				g.lead.wanted = pages.ValuesAndLevels
			}
		}
	}
	if g.lead == nil && depth > 0 {
		g.lead = add(from.cheapestLead(number), len(from.bindings), pages.OnlyLevels)
	}
	for _, t := range g.tracks {
		var err error
		if t.chunk, err = from.file.Chunk(number, t.index); err != nil {
			return from.failure(t.binding, err)
		}
		t.entries, t.leads = t.chunk.Left(), t == g.lead
	}
	from.skipGroup()
	from.group, r.spans = g, append(r.spans, s)
	return nil
}

// cheapestLead returns the smallest of the columns inside the rows.
func (s *source) cheapestLead(group int) *binding {
	depth := len(s.lists)
	best := s.levels[depth].First
	for i := best; i < s.levels[depth].End; i++ {
		if s.file.StoredSize(group, i) < s.file.StoredSize(group, best) {
			best = i
		}
	}
	return &binding{Column: &s.file.Columns[best], index: best, level: depth}
}

// fetchAhead fetches a page for the track that has the least share of its entries ready, and reports whether any track
// had one left.
func (r *Reader) fetchAhead(g *group) bool {
	var neediest *track
	least := math.Inf(1)
	for _, t := range g.tracks {
		if share := float64(t.waiting-int64(t.entry)) / float64(t.entries); share < least && !t.ended() {
			neediest, least = t, share
		}
	}
	if neediest != nil {
		r.fetch(neediest)
	}
	return neediest != nil
}

func (t *track) ended() bool { return t.err != nil || t.chunk.Left() == 0 }

// fetch has the next page of a track decoded, if there is one, and the dictionary before it.
func (r *Reader) fetch(t *track) {
	for had := len(t.pages); len(t.pages) == had && !t.ended(); {
		p := r.blankPage(t.field)
		if t.err = t.chunk.Next(&p.Page); t.err != nil {
			return
		}
		r.adopt(p, t.source, t.field, t.binding, t)
		p.unread, r.undecoded = 1, append(r.undecoded, p)
		t.source.users.Add(1)
		if p.Dictionary {
			t.dictionary = p
		} else {
			t.pages, t.waiting = append(t.pages, p), t.waiting+int64(p.Count)
		}
	}
}

// pageAt returns one of the pages of a track once it is decoded, or nil after the last. The reader must be locked.
func (c *cursor) pageAt(t *track, i int) (*page, error) {
	if i == len(t.pages) {
		c.reader.fetch(t)
	}
	p, err := (*page)(nil), t.err
	if i < len(t.pages) {
		p = t.pages[i]
		if !p.decoded() || t.dictionary != nil && !t.dictionary.decoded() {
			c.reader.mu.Unlock()
			defer c.reader.mu.Lock()
		}
		_, err = c.holderOf(p, t.dictionary)
	}
	if err != nil {
		return nil, t.source.failure(t.binding, err)
	}
	return p, nil
}

// seek passes the pages of a track before the one in which a slot starts, and returns that, or nil.
func (c *cursor) seek(t *track, slot int64) (*page, error) {
	for {
		p, err := c.pageAt(t, 0)
		switch {
		case p == nil:
			return nil, err
		case t.passed == 0 && !p.startsRecord():
			return nil, t.source.failure(t.binding, errDisagree)
		case slot < t.passed+int64(p.slots):
			return p, nil
		}
		t.passed, t.waiting, t.entry = t.passed+int64(p.slots), t.waiting-int64(p.Count), 0
		t.pages[0], t.pages = nil, t.pages[1:]
		c.reader.releasePage(p, t.field, 1)
	}
}

// startsRecord reports whether the first entry does, as far as the levels that were wanted show.
func (p *page) startsRecord() bool {
	t := p.track
	return (!t.deep() || p.firsts.Window(0, 1) != 0) && (!t.leads || p.starts[0].Window(0, 1) != 0)
}

// finish checks that the tracks of a group end together with its rows, and lets go of them.
func (c *cursor) finish(s *span) error {
	g := s.group
	for _, t := range g.tracks {
		p, err := c.seek(t, g.seen[t.level])
		if p != nil || g.seen[0] != int64(s.rows) {
			err = cmp.Or(err, s.source.failure(t.binding, errDisagree))
		}
		if err != nil {
			return err
		}
		if t.dictionary != nil {
			c.reader.releasePage(t.dictionary, t.field, 1)
		}
	}
	return nil
}
