package parquet

import (
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

// span is a stretch of rows within which no field moves on to another page.
type span struct {
	source *source
	// firstRow counts from the start of the file.
	firstRow int64
	// groupOffset is the share of the file that comes before the row group.
	groupOffset int64
	rows        int
	places      []place
	// A block takes up to blockRows, and taken counts the rows that are handed out.
	blockRows, taken int
	// passedOver marks rows that are not decoded.
	passedOver bool
	// group is set for a nested source. The span is then a whole row group, and has no places.
	group *group
}

// place is a row of a page.
type place struct {
	page, dictionary *page
	row              int
}

// page is a page of a field's column, and what the reader has made of it.
type page struct {
	pages.Page
	source  *source
	binding *binding
	// track is set in a nested source.
	track *track
	layout
	// unread counts the rows for which the page is still needed, or else the tracks and blocks that hold it.
	unread int64
	// excluded says that no row of it is wanted, and queued that it is to be decoded, for a span whose rows are.
	excluded, queued bool

	// done is closed once the rest is set.
	done   chan struct{}
	err    error
	direct direct
	// converted is the memory behind direct, where the stored values do not serve as they are.
	converted direct
	// longest is the length of the longest text, if many rows may have it.
	longest int
	// flaws has one for each value of an assembled page, up to the last that is at fault.
	flaws []flaw
	// The passes of each test are set by the first worker to need them.
	passes [format.Roles][]uint64
	tested *[format.Roles]sync.Once
}

func (p *page) decoded() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *page) decode(decoder *pages.Decoder) {
	defer close(p.done)
	defer p.source.letGo()
	if p.binding.index == inputs.Absent {
		p.direct, p.err = direct{}, nil
		return
	}
	p.err = errors.New("its decoding was abandoned") // stays so if there is a panic
	err := decoder.Decode(&p.Page)
	t := p.track
	if p.direct, p.longest = (direct{}), 0; err == nil && (t == nil || t.givesColumn()) {
		p.direct = p.convert()
	}
	if err == nil && t != nil && !p.Dictionary {
		p.lay()
	}
	for i := 0; (p.Dictionary || t != nil && t.ofParent()) && i < len(p.Texts); i++ {
		p.longest = max(p.longest, len(p.Texts[i]))
	}
	p.err = err
}

// cost estimates the memory of a decoded page.
func (p *page) cost() int64 {
	const perPage, perNumber, perText = 1 << 10, 8, 16
	switch {
	case p.Coded() && p.track != nil:
		return perPage + 2*int64(p.Size) + int64(p.Count)
	case p.Coded():
		return perPage + 2*int64(p.Size)
	case p.binding.Binary():
		return perPage + int64(p.Size) + perText*int64(p.Count)
	}
	return perPage + int64(p.Size) + perNumber*int64(p.Count)
}

// width estimates the bytes of one value.
func (p *page) width() int {
	if p == nil {
		return 0
	}
	return p.Size / max(p.Count, 1)
}

// safeRows returns how many rows a block may take, however often they repeat a dictionary's longest text.
func (s *span) safeRows() int {
	width := 1
	for _, at := range s.places {
		switch p := at.dictionary; {
		case p == nil || !p.binding.Binary():
		case p.decoded():
			width += p.longest
		default:
			width += p.Size
		}
	}
	return max(mostBlockBytes/width, 1)
}

// plan adds a span, and reports whether there was one.
func (r *Reader) plan(halted <-chan struct{}) bool {
	for !r.ended {
		switch s := r.current; {
		case s == nil || r.err != nil:
			r.ended = true
		case s.group != nil:
			if r.fetchAhead(s.group) {
				return true
			}
			s.group = nil
		case s.nextRow < s.groupEnd:
			r.err = r.addSpan(s)
			if r.err == nil {
				return true
			}
		case s.nextGroup < len(s.file.Rows) && !s.ownsNextGroup():
			s.skipGroup()
		case s.nextGroup < len(s.file.Rows):
			if s.sound = s.isSound(s.nextGroup); s.sound && r.passOver(s) {
				return true
			}
			if s.nested && s.file.Rows[s.nextGroup] > 0 {
				r.err = r.addGroup(s)
				r.ended = r.err != nil
				return !r.ended
			}
			r.err = s.startGroup(func(k int) bool { return s.sound && r.columns[k].Unused })
		default:
			r.err = r.openNext(halted)
		}
	}
	return false
}

// passOver adds a span for the whole of the next row group, which is sound, if none of its rows is wanted and
// the footer says how many they are.
func (r *Reader) passOver(from *source) bool {
	rows := from.file.Rows[from.nextGroup]
	if rows == 0 || rows > math.MaxInt32 || len(from.lists) > 0 || !from.isExcluded(from.nextGroup, r.bounds) {
		return false
	}
	r.spans = append(r.spans, &span{source: from, firstRow: from.nextRow, rows: int(rows), passedOver: true})
	from.skipGroup()
	return true
}

// nullPageRows is the length of the pages that stand in for a column that a file lacks.
const nullPageRows = 1 << 16

// mostCompared bounds the spare pages whose memory a new one may choose from.
const mostCompared = 32

func (r *Reader) addSpan(from *source) error {
	left := from.groupEnd - from.nextRow
	s := &span{source: from, firstRow: from.nextRow, rows: int(left), places: make([]place, len(from.places))}
	s.groupOffset = from.offsetOf(from.groupEnd - from.file.Rows[from.nextGroup-1])
	width := 1
	for k := range from.places {
		at := &from.places[k]
		if from.unread[k] {
			continue
		}
		for at.page == nil {
			p := r.blankPage(k)
			if from.bindings[k].index == inputs.Absent {
				p.SetNulls(int(min(left, nullPageRows)))
			} else if err := from.chunks[k].Next(&p.Page); err != nil {
				return from.failure(&from.bindings[k], err)
			}
			r.adopt(p, from, k, &from.bindings[k], nil)
			if p.Dictionary {
				at.dictionary, p.unread = p, left
			} else {
				at.page, at.row, p.unread = p, 0, int64(p.Count)
			}
			p.excluded, p.queued = !p.Dictionary && from.isPageExcluded(k, r.bounds), false
		}
		s.places[k], s.rows = *at, min(s.rows, at.page.Count-at.row)
		width += at.page.width() + at.dictionary.width()
		s.passedOver = s.passedOver || at.page.excluded
	}
	if !s.passedOver {
		r.queue(s)
	}
	for k := range from.places {
		at := &from.places[k]
		at.row += s.rows
		if at.page != nil && at.row == at.page.Count {
			at.page = nil
		}
	}
	s.blockRows = max(blockBytes*r.run.BlockScale/width, 1)
	from.nextRow += int64(s.rows)
	r.spans = append(r.spans, s)
	return nil
}

// queue has the new pages of a span decoded. The largest go first, so that the workers are done at about the same time.
func (r *Reader) queue(s *span) {
	first := len(r.undecoded)
	for _, at := range s.places {
		for _, p := range [...]*page{at.dictionary, at.page} {
			if p != nil && !p.queued {
				r.undecoded, p.queued = append(r.undecoded, p), true
				s.source.users.Add(1)
			}
		}
	}
	slices.SortFunc(r.undecoded[first:], func(a, b *page) int { return b.Size - a.Size })
}

func (r *Reader) blankPage(k int) *page {
	last := len(r.spare[k]) - 1
	if last < 0 {
		return &page{}
	}
	p := r.spare[k][last]
	r.spare[k] = r.spare[k][:last]
	return p
}

// adopt prepares a page of a field, which has just been found, to be decoded.
func (r *Reader) adopt(p *page, from *source, k int, b *binding, t *track) {
	for _, spare := range r.spare[k][max(len(r.spare[k])-mostCompared, 0):] {
		p.TakeBetterMemory(&spare.Page)
	}
	p.source, p.binding, p.track, p.done = from, b, t, make(chan struct{})
	p.Wanted, p.tested = pages.OnlyValues, new([format.Roles]sync.Once)
	if t != nil {
		p.Wanted = t.wanted
	}
	r.held += p.cost()
}

// release notes that some rows of a span are done with.
func (r *Reader) release(s *span, rows int) {
	for k, at := range s.places {
		for _, p := range [...]*page{at.page, at.dictionary} {
			if p != nil {
				r.releasePage(p, k, rows)
			}
		}
	}
}

func (r *Reader) releasePage(p *page, k, rows int) {
	if p.unread -= int64(rows); p.unread > 0 {
		return
	}
	r.held -= p.cost()
	if p.Size <= r.longPage() {
		r.spare[k] = append(r.spare[k], p)
	}
}
