package window

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"

	"github.com/sluice-etl/sluice/runtime/internal/runs"
)

// bucket holds some records of a pass in the order in which they came, and later their results in the same order.
// The value of a record is the length of its group's part of the key, and then the arguments.
type bucket struct {
	records, results tape
	count, size      int
	// unsorted is set once a record has had a lower key than the last.
	unsorted bool
	last     []byte
	// marks has the first record, and then one after every so many bytes.
	marks            []mark
	stride, nextMark int
}

// mark says where the key of a record lies, and how many records came before.
type mark struct{ offset, size, index int }

const (
	firstStride = 4 << 10
	mostMarks   = 2048
)

func newBuckets(s *shelf, n int) []bucket {
	buckets := make([]bucket, n)
	for i := range buckets {
		buckets[i] = bucket{records: tape{shelf: s}, results: tape{shelf: s}, stride: firstStride}
	}
	return buckets
}

// add takes a record, and the slice of it that is its key.
func (b *bucket) add(record, key []byte) {
	if !b.unsorted {
		b.unsorted, b.last = bytes.Compare(key, b.last) < 0, append(b.last[:0], key...)
	}
	if b.size >= b.nextMark {
		b.mark(mark{b.size + cap(record) - cap(key), len(key), b.count})
	}
	b.records.write(record)
	b.count, b.size = b.count+1, b.size+len(record)
}

func (b *bucket) mark(m mark) {
	if len(b.marks) == mostMarks {
		for i := range mostMarks / 2 {
			b.marks[i] = b.marks[2*i]
		}
		b.marks, b.stride = b.marks[:mostMarks/2], 2*b.stride
	}
	b.marks, b.nextMark = append(b.marks, m), b.size+b.stride
}

// scanner reads a bucket a few records at a time.
type scanner struct {
	data []byte
	// done is the number of bytes at the start of data that have been handed out.
	done int
}

// next returns some records, which last until the next call, or none at the end.
func (s *scanner) next(b *bucket) (records runs.Records) {
	s.data = s.data[:copy(s.data, s.data[s.done:])]
	for before := -1; records.Size() == 0 && len(s.data) > before; {
		before = len(s.data)
		s.data = b.records.read(s.data, max(before, 2*b.records.shelf.chunkBytes))
		records = runs.Whole(s.data)
	}
	s.done = records.Size()
	return records
}

// split is a large bucket that has been dealt out to smaller ones, each with a range of its keys.
type split struct {
	parts []bucket
	// route has the part of each record.
	route tape
}

// split makes at most so many parts, each of which has fewer records. The bucket must have two marks.
func (b *bucket) split(parts, room int, in *scanner) *split {
	limits, shelf := b.limits(parts, room), b.records.shelf
	s := &split{parts: newBuckets(shelf, len(limits.all)+1), route: tape{shelf: shelf}}
	var route []byte
	index := 0
	for records := in.next(b); records.Size() > 0 && shelf.check(nil) == nil; records = in.next(b) {
		route = route[:0]
		for rest := records.Bytes(); len(rest) > 0; index++ {
			key, size := runs.Peek(rest)
			to := limits.below(key, index)
			s.parts[to].add(rest[:size], key)
			route, rest = append(route, byte(to)), rest[size:]
		}
		s.route.write(route)
	}
	return s
}

// join gives the results of the parts to their bucket.
func (s *split) join(b *bucket) error {
	var route, result []byte
	for !s.route.ended() {
		route = s.route.read(route[:0], len(s.route.unread))
		for _, from := range route {
			result = s.parts[from].results.readEntry(result[:0])
			b.results.writeEntry(result)
		}
	}
	return usedUp(s.parts)
}

// usedUp checks that every result of some buckets has found its row.
func usedUp(buckets []bucket) error {
	for i := range buckets {
		if !buckets[i].results.ended() {
			return errMiscounted
		}
	}
	return nil
}

// limit is the last record of a part. No two records tie, since their indexes differ.
type limit struct {
	key   []byte
	index int
}

func (l limit) compare(other limit) int {
	return cmp.Or(bytes.Compare(l.key, other.key), l.index-other.index)
}

// limits finds the part of a record, mostly by the eight bytes that follow what the keys of all the limits share.
type limits struct {
	all    []limit
	shared []byte
	// words has those bytes of each limit, and then the greatest word.
	words [mostBuckets]uint64
}

// limits chooses from the records that are marked, and reads about so many bytes of them at most.
func (b *bucket) limits(parts, room int) *limits {
	size := 0
	for _, m := range b.marks {
		size += m.size
	}
	var sample []limit
	for i, step := 0, min(1+size/room, len(b.marks)-1); i < len(b.marks); i += step {
		m := b.marks[i]
		sample = append(sample, limit{b.records.peek(m.offset, m.size), m.index})
	}
	slices.SortFunc(sample, limit.compare)
	l, parts := new(limits), min(parts, len(sample))
	for part := 1; part < parts; part++ {
		l.all = append(l.all, sample[part*len(sample)/parts-1])
	}
	l.shared = l.all[0].key
	for !bytes.HasPrefix(l.all[len(l.all)-1].key, l.shared) {
		l.shared = l.shared[:len(l.shared)-1]
	}
	for i := range l.words {
		if l.words[i] = ^uint64(0); i < len(l.all) {
			l.words[i] = wordOf(l.all[i].key[len(l.shared):])
		}
	}
	return l
}

// wordOf returns the first eight bytes, padded with zeros.
func wordOf(key []byte) uint64 {
	if cap(key) < 8 {
		key = append(make([]byte, 0, 8), key...)
	}
	return binary.BigEndian.Uint64(key[:8]) &^ (^uint64(0) >> (8 * uint(len(key))))
}

// below counts the limits that come before a record.
func (l *limits) below(key []byte, index int) int {
	switch bytes.Compare(key[:min(len(key), len(l.shared))], l.shared) {
	case -1:
		return 0
	case 1:
		return len(l.all)
	}
	word, n := wordOf(key[len(l.shared):]), uint64(0)
	for step := uint64(1) << bits.Len(uint(len(l.all))) / 2; step > 0; step /= 2 {
		_, lower := bits.Sub64(l.words[(n+step-1)%mostBuckets], word, 0) // a branch would be mispredicted
		n += step & -lower
	}
	if l.words[n%mostBuckets] != word {
		return int(n)
	}
	rest := l.all[n:]
	return int(n) + sort.Search(len(rest), func(i int) bool { return rest[i].compare(limit{key, index}) >= 0 })
}
