package json

import (
	"math/bits"
	"strings"
)

// spelling is the text of a key that the parser has checked, from after the comma or brace up to the colon.
type spelling struct {
	parent *member
	// first and last are the words at the ends of the text. They tell apart any two of up to 16 bytes.
	first, last uint64
	text        string
	// slot is that of the member.
	slot   int
	member *member
	// next is in the same bucket.
	next *spelling
}

// spellings finds members by the text of their keys, at the same cost in whatever order those come.
type spellings struct {
	// buckets has a length that is a power of two. Most are empty, so that a search ends at its first try.
	buckets []*spelling
	count   int
}

const bucketsPerSpelling = 16

func newSpellings() spellings { return spellings{buckets: make([]*spelling, 16*bucketsPerSpelling)} }

// endWords takes a padded text.
func endWords(text string) (first, last uint64) {
	size := min(len(text), 8)
	return wordAt(text, 0) & lowBytes[size], wordAt(text, len(text)-size) & lowBytes[size]
}

var lowBytes = [...]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

func (t *spellings) bucket(parent *member, first, last uint64) **spelling {
	high, low := bits.Mul64(first^0x9E3779B97F4A7C15, last^0xBF58476D1CE4E5B9)
	return &t.buckets[(int(high^low)+parent.slot)&(len(t.buckets)-1)]
}

// find returns nil for a spelling that it does not know. The text is padded.
func (t *spellings) find(parent *member, text string) *spelling {
	first, last := endWords(text)
	s := *t.bucket(parent, first, last)
	for s != nil && !(s.resembles(parent, first, last, len(text)) && s.text == text) {
		s = s.next
	}
	return s
}

func (s *spelling) resembles(parent *member, first, last uint64, size int) bool {
	return s.first == first && s.last == last && len(s.text) == size && s.parent == parent
}

// add remembers only so many spellings, since white space can give one key any number.
func (t *spellings) add(parent *member, text string, m *member) {
	if t.count >= 4*maxRemembered || len(text) > 2*maxKey {
		return
	}
	t.count++
	if old := t.buckets; t.count*bucketsPerSpelling > len(old) {
		t.buckets = make([]*spelling, 2*len(old))
		for _, s := range old {
			for s != nil {
				s = t.link(s)
			}
		}
	}
	first, last := endWords(text)
	t.link(&spelling{parent: parent, first: first, last: last, text: strings.Clone(text), slot: m.slot, member: m})
}

// link puts a spelling in its bucket, and returns the one that came after it before.
func (t *spellings) link(s *spelling) (next *spelling) {
	bucket := t.bucket(s.parent, s.first, s.last)
	next, s.next, *bucket = s.next, *bucket, s
	return next
}
