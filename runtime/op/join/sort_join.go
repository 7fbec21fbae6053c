package join

import (
	"bytes"
	"encoding/binary"

	"github.com/sluice-etl/sluice/runtime/internal/runs"
)

// A place orders the result. That of a left row is its number, and those of right rows come after all of them.
const firstRightPlace = 1 << 62

// sortedJoin joins sides of any size. It sorts their rows together by key, pairs the rows of each key, and sorts
// the pairs by place.
type sortedJoin struct {
	join *Join
	// The current key, its right rows, and whether a left row has met them. Each row starts with its place.
	// They are in held, and the earlier ones in spilled if they are too many.
	key     []byte
	spilled *runs.Spool
	held    runs.Records
	matched bool
	// rights counts those rows.
	rights int64

	place, value []byte
}

func sortJoin(j *Join) (*runs.Merger, error) {
	s := &sortedJoin{join: j}
	byKey := runs.NewSorter(j.run)
	defer byKey.Close()
	// The sort is stable, so the right rows of a key come before its left rows.
	if err := s.gather(byKey, j.right.Spool, firstRightPlace); err != nil {
		return nil, err
	}
	if err := s.gather(byKey, j.left.Spool, 0); err != nil {
		return nil, err
	}
	rows, err := byKey.Finish()
	if err != nil {
		return nil, err
	}
	if err := rows.Each(s.take); err != nil {
		return nil, err
	}
	if err := s.endKey(); err != nil {
		return nil, err
	}
	byKey.Close()
	j.freeSpools()
	return j.pairs.Finish()
}

// gather moves a side's rows to the sorter, or straight to the result if they cannot match.
func (s *sortedJoin) gather(byKey *runs.Sorter, side *runs.Spool, next uint64) error {
	defer side.Free()
	return side.Read().Each(func(key, row []byte) error {
		place := next
		next++
		if len(key) == 0 {
			return s.emitAlone(place, row)
		}
		s.value = append(binary.AppendUvarint(s.value[:0], place), row...)
		return byKey.Add(key, s.value)
	})
}

func cutNumber(value []byte) (number uint64, rest []byte) {
	number, at := binary.Uvarint(value)
	return number, value[at:]
}

func (s *sortedJoin) take(key, value []byte) error {
	if !bytes.Equal(key, s.key) {
		if err := s.endKey(); err != nil {
			return err
		}
		s.key = append(s.key[:0], key...)
	}
	place, row := cutNumber(value)
	switch {
	case place >= firstRightPlace:
		return s.hold(value)
	case s.rights == 0:
		return s.emitAlone(place, row)
	}
	p := pair{flags: hasLeft | hasRight | firstOfLeft, matches: s.rights, left: row}
	if !s.matched {
		p.flags |= firstOfRight
	}
	s.matched = true
	return s.eachRight(func(_ uint64, right []byte) error {
		p.right = right
		err := s.emit(place, p)
		p.flags &^= firstOfLeft
		return err
	})
}

func (s *sortedJoin) hold(value []byte) error {
	if space := s.join.spools; int64(s.held.Size()) > space.Minimum() {
		if s.spilled == nil {
			s.spilled = runs.NewSpool(space)
		}
		if err := s.spilled.Append(&s.held); err != nil {
			return err
		}
		if err := s.spilled.Finish(); err != nil {
			return err
		}
		s.held.Reset()
	}
	s.rights++
	s.held.Add(nil, value)
	return nil
}

func (s *sortedJoin) eachRight(visit func(place uint64, row []byte) error) error {
	each := func(_, value []byte) error { return visit(cutNumber(value)) }
	if s.spilled != nil {
		if err := s.spilled.Read().Each(each); err != nil {
			return err
		}
	}
	return s.held.Each(each)
}

func (s *sortedJoin) endKey() (err error) {
	if !s.matched {
		err = s.eachRight(s.emitAlone)
	}
	if s.spilled != nil {
		s.spilled.Free()
	}
	s.held.Reset()
	s.spilled, s.matched, s.rights = nil, false, 0
	return err
}

func (s *sortedJoin) emitAlone(place uint64, row []byte) error {
	if place >= firstRightPlace {
		return s.emit(place, pair{flags: rightAlone, right: row})
	}
	return s.emit(place, pair{flags: leftAlone, left: row})
}

func (s *sortedJoin) emit(place uint64, p pair) error {
	s.place = binary.BigEndian.AppendUint64(s.place[:0], place)
	s.value = binary.AppendUvarint(append(s.value[:0], p.flags), uint64(p.matches))
	s.value = binary.AppendUvarint(s.value, uint64(len(p.left)))
	s.value = append(append(s.value, p.left...), p.right...)
	return s.join.pairs.Add(s.place, s.value)
}

func decodePair(value []byte) pair {
	matches, rest := cutNumber(value[1:])
	size, rows := cutNumber(rest)
	return pair{flags: value[0], matches: int64(matches), left: rows[:size], right: rows[size:]}
}
