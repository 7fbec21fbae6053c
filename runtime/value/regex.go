package value

import "regexp"

// RegexReplace replaces each match in s. In the replacement, ${1} is the first group, ${name} a
// named one, and $$ a dollar sign. Package regexp allocates when there is a match.
func RegexReplace(a *Arena, s string, re *regexp.Regexp, replacement string) string {
	matches := re.FindAllStringSubmatchIndex(s, -1)
	if matches == nil {
		return s
	}
	b := a.reserve(len(s) + len(matches)*len(replacement))
	done := 0
	for _, match := range matches {
		b = re.ExpandString(append(b, s[done:match[0]]...), replacement, s, match)
		done = match[1]
	}
	return a.keep(append(b, s[done:]...))
}

// RegexExtract returns a group of the first match in s, or "" if there is none. Group 0 is the
// whole match; for any other, package regexp allocates when there is a match.
func RegexExtract(s string, re *regexp.Regexp, group int64) string {
	if group == 0 {
		return re.FindString(s)
	}
	match := re.FindStringSubmatchIndex(s)
	if group < 0 || group >= int64(len(match)/2) || match[2*group] < 0 {
		return ""
	}
	return s[match[2*group]:match[2*group+1]]
}
