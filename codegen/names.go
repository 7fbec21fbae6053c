package codegen

import (
	"go/token"
	"go/types"
	"path"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// reserved lists the names that generated code uses for itself, and those of the packages that it may import.
const reserved = `b build counters counts i init main passes pipeline queued row run stepLines timezone values
	charset cli engine format group join logs partition pattern record regexp s3 spec strings value window workflow
	zone calls usercode`

// scope hands out Go identifiers that differ from each other, from those of the scopes around it, and from everything
// that Go or our own code means.
type scope struct {
	outer *scope
	// names maps each name that is taken to the last number that was put after it, or 1.
	names map[string]int
}

func newScope(outer *scope, taken ...string) *scope {
	s := &scope{outer: outer, names: map[string]int{}}
	for _, name := range taken {
		s.reserve(name)
	}
	return s
}

func (s *scope) reserve(name string) { s.names[name] = 1 }

// reservePackages keeps variables from hiding the packages that a call names.
func (s *scope) reservePackages(call plan.Invoke) {
	s.reserve(path.Base(call.Package))
	for _, arg := range call.Args {
		if inner, ok := arg.(plan.Invoke); ok {
			s.reservePackages(inner)
		}
	}
}

func (s *scope) lastNumber(name string) int {
	for ; s != nil; s = s.outer {
		if number := s.names[name]; number > 0 {
			return number
		}
	}
	return 0
}

func (s *scope) isFree(name string) bool {
	return s.lastNumber(name) == 0 && !token.IsKeyword(name) && types.Universe.Lookup(name) == nil
}

// take returns a name for the first of the hints that gives a free one. If none does, it numbers the last.
func (s *scope) take(hints ...string) string {
	var base string
	for _, hint := range hints {
		base = camelCase(hint)
		if s.isFree(base) {
			break
		}
	}
	name, separator := base, ""
	if last, _ := utf8.DecodeLastRuneInString(base); unicode.IsDigit(last) {
		separator = "_"
	}
	for !s.isFree(name) {
		s.names[base] = max(s.lastNumber(base), 1) + 1
		name = base + separator + strconv.Itoa(s.names[base])
	}
	s.reserve(name)
	return name
}

// takeIn is take for something that is used in this scope, but declared in one around it.
func (s *scope) takeIn(outer *scope, hint string) string {
	name := s.take(hint)
	outer.reserve(name)
	return name
}

// longestName is in letters.
const longestName = 40

func camelCase(hint string) string {
	words := strings.FieldsFunc(hint, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 || unicode.IsDigit([]rune(words[0])[0]) {
		words = append([]string{"field"}, words...)
	}
	var name []rune
	for i, word := range words {
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		if i > 0 && word == "id" {
			word = "ID"
		}
		letters := []rune(word)
		letters[0] = unicode.ToUpper(letters[0])
		name = append(name, letters...)
	}
	name[0] = unicode.ToLower(name[0])
	return string(name[:min(len(name), longestName)])
}

// commentSafe quotes a user's text, unless it is so plain that it can be nothing but text in a comment.
func commentSafe(s string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}
	if strings.ContainsFunc(s, odd) {
		return strconv.Quote(s)
	}
	return s
}
