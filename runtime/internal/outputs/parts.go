package outputs

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/shard/exchange"
)

// This is what a [Sink] does only if its files are the parts of a dataset.

// SectionBytes implements [engine.Sectioner].
func (s *Sink) SectionBytes() int64 { return s.dataset.SectionBytes() }

// Inherit implements [exchange.Stager].
func (s *Sink) Inherit(in exchange.Inbox) error { return s.dataset.Inherit(in) }

// overflow is add for rows that do not all fit in a part. It fills that, and as many more as they need.
func (s *Sink) overflow(d *document, rows *stretch, text []byte, count int) (err error) {
	for {
		size, fitting := 0, 0
		for fitting < count {
			next := size + s.format.RowSize(text[size:])
			if d.size+int64(next) > int64(s.dataset.PartBytes) && d.rows+int64(fitting) > 0 {
				break
			}
			size, fitting = next, fitting+1
		}
		d.rows += int64(fitting)
		if err := s.write(d, text[:size]); err != nil || fitting == count {
			return err
		}
		text, count = text[size:], count-fitting
		if err := s.endParts(d); err != nil {
			return err
		}
		if d, err = s.open(rows.key); err != nil {
			return err
		}
		if err := s.writeHeader(d, rows.header); err != nil {
			return err
		}
	}
}

func (s *Sink) endAll() error { return s.endParts(slices.Clone(s.documents)...) }

// endParts completes some, and forgets them.
func (s *Sink) endParts(parts ...*document) error {
	s.byKeyLock.Lock()
	for _, d := range parts {
		d.ended = true
		s.waiting -= cap(d.waiting)
		delete(s.byKey, d.key)
	}
	s.byKeyLock.Unlock()
	s.documents = slices.DeleteFunc(s.documents, func(d *document) bool { return d.ended })

	// Other goroutines complete them, and must leave no work to the block.
	block := s.block
	s.block = nil
	err := s.end(parts)
	s.block = block
	return err
}

func (s *Sink) finishDataset() error {
	if err := s.endAll(); err != nil || !s.dataset.NeedsEmptyPart() {
		return err
	}
	d, err := s.open(nil)
	if err != nil {
		return err
	}
	return s.endParts(d)
}
