package database

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// A row of scd2 that starts no version still shows that its values held at its time. An older row that comes later must
// end there. So the key and time of each such row are kept, as a sighting.
//
// Rows come in the order of their times, so those of the run itself bear on none that follow. They are noted once their
// block is committed, and nothing need be taken back.

// sighting is the key and time of a row.
type sighting struct {
	key uint64
	// at is a moment: an int, or microseconds.
	at int64
	// needed is set unless a version starts at that time.
	needed bool
	// owes and pays are mostly nil.
	owes, pays *debt
}

// never is the moment of a sighting that there is not.
const never = math.MaxInt64

// A time is stored as a snapshot once this many rows need it for each page of the roster, which must then be read.
const snapshotRows = 64

// rosterKeyBytes is about the memory that a roster takes for a key.
const rosterKeyBytes = 20

// sightings is those of one dimension. Only the block that has the writer's turn uses it.
type sightings struct {
	*seenTable
	memory int64
	// begun is set once latest, snapshots and pages have been read. stored is what the table has for latest.
	begun          bool
	latest, stored int64
	snapshots      []int64
	pages          int
	// roster is nil until it is needed. sets holds the members of some snapshots.
	roster *roster
	sets   map[int64]members

	// moment is that of the last row. Its keys wait until there are enough for a snapshot, and then go to crowd.
	moment  int64
	waiting []uint64
	crowded bool
	crowd   members
	// singles and void wait to be stored and erased.
	singles []driver.Row
	void    map[uint64]bool
}

func momentOf(v driver.Value) int64 {
	if v.Kind == driver.Date {
		return v.Int() * day
	}
	return v.Int()
}

// hashOfKey is the same in every run for keys that the server takes for equal, given that the values of columns with
// many spellings are the table's own. It uses the memory of a buffer.
func hashOfKey(buffer *[]byte, columns []*driver.Column, keys []int, values []driver.Value) (hash uint64) {
	for _, k := range keys {
		v, column, text := &values[k], columns[k], values[k].Text
		spelled := (*buffer)[:0]
		switch {
		case v.Kind == driver.Decimal:
			text = string(v.AppendText(nil, nil))
			if strings.Contains(text, ".") {
				text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
			}
		case v.Kind == driver.Float && v.Float() == 0: // which has two signs
		case v.Kind != driver.String && v.Kind != driver.Bytes:
			spelled = binary.LittleEndian.AppendUint64(spelled, v.Number.Lo)
		case column.Padded:
			text = strings.TrimRight(text, " ")
		case column.Cast == "uuid" || column.Declared == "uuid":
			text = strings.ToLower(strings.Trim(strings.ReplaceAll(text, "-", ""), "{}"))
		case strings.HasSuffix(column.Cast, "citext"):
			text = strings.ToLower(text)
		}
		*buffer = binary.LittleEndian.AppendUint64(append(spelled, text...), hash)
		hash = xxhash.Sum64(*buffer)
	}
	return max(hash, firstKeySlot)
}

func (w *Writer) openSightings(session driver.Session, t *target) error {
	table, err := w.openSeen(session, t.load.Table)
	if err != nil {
		return err
	}
	v := t.keyed.versions
	v.seen = &sightings{seenTable: table, memory: w.run.Memory, sets: map[int64]members{}, void: map[uint64]bool{}}
	v.sight = write{load: table.store, places: []int{0, 1, 2}}
	return nil
}

// begin comes before each use, and not with the lock, since an earlier step may yet write the same table.
func (s *sightings) begin() error {
	if s.begun {
		return nil
	}
	latest, err := s.list("content", latestSlot)
	if s.begun, s.stored = true, math.MinInt64; len(latest) > 0 {
		s.stored = driver.Number(latest[0])
	}
	if s.latest = s.stored; err != nil {
		return err
	}
	snapshots, err := s.list("moment", snapshotSlot)
	if err != nil {
		return err
	}
	for _, text := range snapshots {
		s.snapshots = append(s.snapshots, driver.Number(text))
	}
	pages, err := s.list("moment", rosterSlot)
	s.pages = len(pages)
	return err
}

func (s *sightings) readRoster() error {
	if s.roster != nil {
		return nil
	}
	r := &roster{changed: map[int]bool{}}
	for page := range int64(s.pages) {
		texts, err := s.list("content", rosterSlot, page)
		if err != nil {
			return err
		} else if len(texts) == 0 || !r.decodePage(texts[0]) {
			return s.damaged()
		}
	}
	s.roster = r
	return nil
}

// membersAt returns the keys of the snapshot at a moment, if there is one.
func (s *sightings) membersAt(moment int64) (members, error) {
	if set, known := s.sets[moment]; known {
		return set, nil
	}
	texts, err := s.list("content", snapshotSlot, moment)
	if err != nil || len(texts) == 0 {
		return nil, err
	}
	set, ok := decodeMembers(texts[0], s.roster.size)
	if !ok {
		return nil, s.damaged()
	}
	if bytes := int64(len(s.sets)) * int64(s.roster.size/8); bytes > s.memory/8 {
		clear(s.sets)
	}
	s.sets[moment] = set
	return set, nil
}

// next returns, for each of some sightings, the moment of the next with its key. They are in the order of their times.
func (s *sightings) next(of []sighting) ([]int64, error) {
	next, rows := slices.Repeat([]int64{never}, len(of)), make([]driver.Row, 0, len(of))
	for i, given := range of {
		if row := s.row(s.store, int64(given.key), given.at, ""); !s.void[given.key] {
			row.Index = i
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return next, nil
	}
	var found driver.Cells
	if failure, err := s.session.Find(s.ctx, s.after, rows, &found); err != nil {
		return nil, s.failed(err)
	} else if failure != nil {
		return nil, s.damaged()
	}
	for pair := range slices.Chunk(found.All, s.after.Width()) {
		if next[pair[0].Number] = pair[1].Number; pair[1].HasText() {
			next[pair[0].Number] = driver.Number(found.TextOf(pair[1]))
		}
	}
	return next, s.nextInSnapshots(of, next)
}

// nextInSnapshots brings each of some moments forward, if a snapshot before it has the key.
func (s *sightings) nextInSnapshots(of []sighting, next []int64) error {
	first, _ := slices.BinarySearch(s.snapshots, of[0].at+1)
	if first == len(s.snapshots) {
		return nil
	}
	if err := s.readRoster(); err != nil {
		return err
	}
	type search struct{ place, number int }
	var open []search
	for i, given := range of {
		if number := s.roster.find(given.key); number >= 0 {
			open = append(open, search{i, number})
		}
	}
	for _, moment := range s.snapshots[first:] {
		if open = slices.DeleteFunc(open, func(o search) bool { return next[o.place] <= moment }); len(open) == 0 {
			break
		}
		set, err := s.membersAt(moment)
		if err != nil {
			return err
		}
		for _, o := range open {
			if moment > of[o.place].at && set.has(o.number) {
				next[o.place] = moment
			}
		}
	}
	return nil
}

// forget drops the sightings of a key whose versions have been deleted.
func (s *sightings) forget(key uint64) error {
	if err := s.readRoster(); err != nil {
		return err
	}
	s.void[key] = true
	s.roster.strike(key)
	return nil
}

// noteSightings takes in the rows of a block that the table has taken.
func (b *blockRows) noteSightings() error {
	if b.options.Mode != spec.SCD2 || len(b.faults) == 0 {
		return nil
	}
	v := b.groups[0].keyed.versions
	s := v.seen
	var void []driver.Row
	for _, key := range slices.Sorted(maps.Keys(s.void)) {
		void = append(void, s.row(s.erase, int64(key), 0, ""))
	}
	clear(s.void)
	err := s.write(s.erase, void...)
	for i := 0; i < len(b.faults) && err == nil; i++ {
		if b.faults[i] == nil {
			v.settle(b.sightings[i])
			err = s.note(b.sightings[i])
		}
	}
	if err == nil && len(s.singles) >= defaultBatchSize {
		err = s.storeSingles()
	}
	return err
}

func (s *sightings) note(seen sighting) error {
	if seen.at != s.moment {
		if err := s.endMoment(); err != nil {
			return err
		}
		s.moment = seen.at
	}
	if s.crowded { // even the keys that need not be in it are, since that makes its runs long
		s.join(seen.key, seen.needed)
		return nil
	}
	if !seen.needed {
		return nil
	}
	s.latest, s.waiting = max(s.latest, seen.at), append(s.waiting, seen.key)
	if len(s.waiting) < snapshotRows*max(s.pages, 1) {
		return nil
	}
	err := s.readRoster()
	if err == nil {
		s.crowd, err = s.membersAt(s.moment)
	}
	if err != nil {
		return err
	}
	for _, key := range s.waiting {
		s.join(key, true)
	}
	s.waiting, s.crowded = s.waiting[:0], true
	return nil
}

// join adds a key to the snapshot. One for which the roster has no room is stored alone.
func (s *sightings) join(key uint64, needed bool) {
	number := s.roster.find(key)
	if number < 0 && int64(s.roster.size) < min(s.memory/4/rosterKeyBytes, math.MaxInt32) {
		number = s.roster.add(key)
	}
	if number >= 0 {
		s.crowd.add(number)
	} else if needed {
		s.singles = append(s.singles, s.row(s.store, int64(key), s.moment, ""))
	}
}

func (s *sightings) endMoment() error {
	for _, key := range s.waiting {
		s.singles = append(s.singles, s.row(s.store, int64(key), s.moment, ""))
	}
	crowd := s.crowd
	if s.waiting, s.crowded, s.crowd = s.waiting[:0], false, nil; crowd == nil {
		return nil
	}
	return s.put(snapshotSlot, s.moment, crowd.encode())
}

func (s *sightings) storeSingles() error {
	rows := s.singles
	s.singles = s.singles[:0]
	return s.write(s.store, rows...)
}

// finish stores all that waits.
func (s *sightings) finish() error {
	err := s.endMoment()
	if err == nil {
		err = s.storeSingles()
	}
	if err == nil && s.latest != s.stored {
		err = s.put(latestSlot, 0, strconv.FormatInt(s.latest, 10))
	}
	for page := 0; s.roster != nil && page < len(s.roster.pages) && err == nil; page++ {
		if s.roster.changed[page] {
			err = s.put(rosterSlot, int64(page), s.roster.encodePage(page))
		}
	}
	return err
}
