package value

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// names are those of the months, or of the days from Monday, in one language.
type names struct {
	full, short []string
	// spellings holds every form in which each name is read, without a final point. It is nil for English, which is
	// read only in full or in three letters.
	spellings [][]string
}

var (
	englishMonths = names{
		full: []string{
			"January", "February", "March", "April", "May", "June",
			"July", "August", "September", "October", "November", "December",
		},
		short: []string{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
	}
	englishDays = names{
		full:  []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"},
		short: []string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"},
	}
)

// newNames takes two of the lists of [spec.Spelling].
func newNames(full, short string) *names {
	n := &names{full: strings.Split(full, ","), short: strings.Split(short, ",")}
	for i, both := range n.short {
		n.short[i], _, _ = strings.Cut(both, "|")
		spellings := append(strings.Split(both, "|"), n.full[i])
		for j, spelling := range spellings {
			spellings[j] = strings.TrimSuffix(spelling, ".")
		}
		n.spellings = append(n.spellings, spellings)
	}
	return n
}

func (n *names) list(full bool) []string {
	if full {
		return n.full
	}
	return n.short
}

// name takes one of the names, and records its number, from 1.
func (r *dateScanner) name(p field, n *names, full bool) bool {
	if n.spellings != nil {
		return r.localName(p, n)
	}
	for i, name := range n.list(full) {
		if r.word(name) {
			return r.set(p, i+1)
		}
	}
	return false
}

// shortestName is the fewest letters to which a name may be cut.
const shortestName = 3

// localName takes a name or any unambiguous start of one, since programs shorten the names of most languages in
// different ways. It leaves any point that follows.
func (r *dateScanner) localName(p field, n *names) bool {
	var found, best, size int
	for i, spellings := range n.spellings {
		for _, spelling := range spellings {
			length, letters, whole := sharedStart(r.rest, spelling)
			next, _ := utf8.DecodeRuneInString(r.rest[length:])
			if unicode.IsLetter(next) || letters < shortestName && !whole {
				continue
			}
			switch score := 2*length + int(bit(whole)); {
			case score > best:
				found, best, size = i+1, score, length
			case score == best && found != i+1:
				found = 0
			}
		}
	}
	if found == 0 {
		return false
	}
	r.rest = r.rest[size:]
	return r.set(p, found)
}

// sharedStart returns how many bytes and letters of s start a name, in any case, and whether they are all of it.
func sharedStart(s, name string) (length, letters int, whole bool) {
	fold := func(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) } // also the four i's of Turkish
	for _, want := range name {
		have, size := utf8.DecodeRuneInString(s[length:])
		if fold(have) != fold(want) {
			return length, letters, false
		}
		length, letters = length+size, letters+1
	}
	return length, letters, true
}

// abbreviationPoint takes the point after a local name, unless the literal that comes next needs it.
func (r *dateScanner) abbreviationPoint(next string) {
	if after, found := strings.CutPrefix(r.rest, "."); found && strings.HasPrefix(after, next) {
		r.rest = after
	}
}
