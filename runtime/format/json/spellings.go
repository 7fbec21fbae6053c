package json

import "strings"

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
	buckets [1 << bucketBits]*spelling
	count   int
}

// bucketBits leaves most buckets empty, so that a search ends at its first try.
const bucketBits = 10

// endWords takes a padded text.
func endWords(text string) (first, last uint64) {
	beyond := len(text) - 8
	beyond &^= beyond >> 63 // max would be a branch here, which keys in no fixed order mislead
	mask := lowBytes[(len(text)-beyond)&15]
	return wordAt(text, 0) & mask, wordAt(text, beyond) & mask
}

var lowBytes = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

func (t *spellings) bucket(parent *member, first, last uint64) **spelling {
	return &t.buckets[((first+uint64(parent.slot))*0x9E3779B97F4A7C15+last*0xBF58476D1CE4E5B9)>>(64-bucketBits)]
}

// find returns nil for a spelling that it does not know. The text is padded.
func (t *spellings) find(parent *member, text string) *spelling {
	first, last := endWords(text)
	s := *t.bucket(parent, first, last)
	for s != nil && (!s.resembles(parent, first, last, len(text)) || s.text != text) {
		s = s.next
	}
	return s
}

func (s *spelling) resembles(parent *member, first, last uint64, size int) bool {
	return s.first == first && s.last == last && len(s.text) == size && s.parent == parent
}

// add remembers only so many spellings, since white space can give one key any number.
func (t *spellings) add(parent *member, text string, m *member) {
	if t.count >= 2*maxRemembered || len(text) > 2*maxKey {
		return
	}
	first, last := endWords(text)
	bucket := t.bucket(parent, first, last)
	*bucket = &spelling{parent, first, last, strings.Clone(text), m.slot, m, *bucket}
	t.count++
}
