// Package pattern runs regular expressions a byte at a time through a table, with the results of package regexp, which
// serves the patterns whose table would be too large.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Pattern tells whether a text matches. It is safe for concurrent use.
type Pattern struct {
	// literals are texts that every match holds. Looking for them is much faster than the table.
	literals []string
	table    *table
	general  *regexp.Regexp // only if there is no table
}

// MustCompile compiles a pattern, which the compiler has checked, that all of a text must match.
func MustCompile(source string) *Pattern {
	anchored := []*syntax.Regexp{{Op: syntax.OpBeginText}, mustParse(source), {Op: syntax.OpEndText}}
	return newPattern(&syntax.Regexp{Op: syntax.OpConcat, Sub: anchored})
}

// MustCompileAnywhere is [MustCompile] for a pattern that any part of a text may match.
func MustCompileAnywhere(source string) *Pattern { return newPattern(mustParse(source)) }

func mustParse(source string) *syntax.Regexp {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		panic(err)
	}
	return tree
}

func newPattern(tree *syntax.Regexp) *Pattern {
	p := &Pattern{literals: literals(tree), table: tabulate(tree, false)}
	if p.table == nil {
		p.general = regexp.MustCompile(tree.String())
	}
	return p
}

// Matches reports whether s matches.
func Matches(s string, p *Pattern) bool {
	if p.table == nil {
		return !lacksAny(s, p.literals) && p.general.MatchString(s)
	}
	from := 0
	if len(s) > shortText {
		// A match reaches back from a literal only over bytes that it may have, so the table need not see the rest.
		for _, literal := range p.literals {
			at := strings.Index(s[from:], literal)
			if at < 0 {
				return false
			}
			from = p.table.reachBack(s, from+at, from)
		}
	}
	_, end := p.table.scan(s, from, nil)
	return end >= 0
}

// literals returns the texts that a pattern cannot match without.
func literals(re *syntax.Regexp) (found []string) {
	switch {
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		// The replacement character also matches any byte that is not UTF-8.
		if text := string(re.Rune); !strings.ContainsRune(text, utf8.RuneError) {
			return []string{text}
		}
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpPlus,
		re.Op == syntax.OpRepeat && re.Min > 0:
		for _, sub := range re.Sub {
			found = append(found, literals(sub)...)
		}
	}
	return found
}

// shortText is the length up to which the table is as fast as a search.
const shortText = 24

// lacksAny reports whether s is worth searching for the literals, and lacks one.
func lacksAny(s string, literals []string) bool {
	isMissing := func(literal string) bool { return !strings.Contains(s, literal) }
	return len(s) > shortText && slices.ContainsFunc(literals, isMissing)
}
