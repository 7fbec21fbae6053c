package xlsx

import (
	"errors"
	"slices"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/internal/spill"
)

const (
	pageSize   = 64 << 10
	maxStrings = 50_000_000
)

// stringTable holds the texts that cells refer to by number. The pages that find no room in memory are on disk.
type stringTable struct {
	space  *spill.Space
	pages  []page
	places []place
}

type page struct {
	text []byte
	// offset is where the page is in the temporary file, if it has no text.
	offset int64
}

// place is where a string ends. It starts at the end of the one before, or of its page.
type place struct{ page, end uint32 }

func (t *stringTable) load(s *scanner) error {
	var text []byte
	for s.next() {
		if s.name != "si" || !s.opens {
			continue
		}
		if len(t.places) == maxStrings {
			return errors.New("it has more than the limit of 50,000,000 different texts")
		}
		start := len(text)
		text = s.appendRichText(text, "si")
		if len(text)-start > inputs.MaxRecord {
			return errTooLong
		}
		t.places = append(t.places, place{uint32(len(t.pages)), uint32(len(text))})
		if len(text) >= pageSize {
			s.fail(t.addPage(text))
			text = text[:0]
		}
	}
	t.space.Force(spill.SizeOf[place](cap(t.places)))
	s.fail(t.addPage(text))
	return s.err
}

func (t *stringTable) addPage(text []byte) (err error) {
	var p page
	if t.space.Reserve(int64(len(text))) {
		p.text = slices.Clone(text)
	} else {
		p.offset, err = t.space.Write(text)
	}
	t.pages = append(t.pages, p)
	return err
}

func (t *stringTable) appendString(dst []byte, number int) ([]byte, error) {
	if number < 0 || number >= len(t.places) {
		return dst, errDamaged
	}
	at, start := t.places[number], uint32(0)
	if number > 0 && t.places[number-1].page == at.page {
		start = t.places[number-1].end
	}
	p, size := &t.pages[at.page], int(at.end-start)
	switch {
	case size == 0:
		return dst, nil
	case p.text != nil:
		return append(dst, p.text[start:at.end]...), nil
	}
	dst = slices.Grow(dst, size)[:len(dst)+size]
	return dst, t.space.Read(dst[len(dst)-size:], p.offset+int64(start))
}
