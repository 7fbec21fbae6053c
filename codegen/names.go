package codegen

import (
	"go/token"
	"go/types"
	"maps"
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/compiler/plan"
)

// reserved lists the names that generated code uses for itself, and those of the packages that it may import.
const reserved = `a b build counts d e grown i init main pipeline q row run s stepLines timezone
	charset cli engine format group join logs partition pattern record regexp s3 sorter spec strings value window zone`

// names hands out Go identifiers that differ from each other and from everything that Go or our own code means.
// It maps each name that is taken to the last number that was put after it.
type names map[string]int

func newNames() names {
	n := names{}
	for name := range strings.FieldsSeq(reserved) {
		n[name] = 1
	}
	return n
}

// reservePackages keeps variables from hiding the packages that a call names.
func (n names) reservePackages(call plan.Invoke) {
	n[path.Base(call.Package)] = 1
	for _, arg := range call.Args {
		if inner, ok := arg.(plan.Invoke); ok {
			n.reservePackages(inner)
		}
	}
}

// inner returns the names of a nested scope, which never hide those that are taken now.
func (n names) inner() names { return maps.Clone(n) }

// take returns a name that resembles the hint, and numbers it only on a clash.
func (n names) take(hint string) string {
	base := camelCase(hint)
	name := base
	for n[name] > 0 || token.IsKeyword(name) || types.Universe.Lookup(name) != nil {
		n[base] = max(n[base], 1) + 1
		name = base + strconv.Itoa(n[base])
	}
	n[name] = 1
	return name
}

const longestName = 40

func camelCase(hint string) string {
	words := strings.FieldsFunc(hint, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 || unicode.IsDigit(rune(words[0][0])) {
		words = append([]string{"field"}, words...)
	}
	var name strings.Builder
	for i, word := range words {
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		if i > 0 && word == "id" {
			word = "ID"
		}
		if i == 0 {
			name.WriteString(strings.ToLower(word[:1]) + word[1:])
		} else {
			name.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return name.String()[:min(name.Len(), longestName)]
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
