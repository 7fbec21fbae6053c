package value

import (
	"regexp"
	"strconv"
	"strings"
)

// AppendRegexTemplate appends a replacement as [RegexReplace] takes it, with braces around the name of each group.
// Without them, package regexp reads $1_ as the group "1_". It returns the first group that re lacks, if any.
func AppendRegexTemplate(dst []byte, re *regexp.Regexp, replacement string) (template []byte, unknown string) {
	for {
		before, rest, found := strings.Cut(replacement, "$")
		dst = append(dst, before...)
		if !found {
			return dst, ""
		}
		name, rest := cutGroup(rest)
		switch number, err := strconv.Atoi(name); {
		case name == "":
			dst, rest = append(dst, "$$"...), strings.TrimPrefix(rest, "$")
		case err == nil && number >= 0 && number <= re.NumSubexp():
			dst = append(strconv.AppendInt(append(dst, "${"...), int64(number), 10), '}')
		case re.SubexpIndex(name) >= 0:
			dst = append(append(append(dst, "${"...), name...), '}')
		default:
			return dst, name
		}
		replacement = rest
	}
}

// cutGroup takes the group that follows a dollar sign: digits, a word, or anything in braces.
func cutGroup(text string) (name, rest string) {
	if name, rest, closed := strings.Cut(text, "}"); closed && len(name) > 1 && name[0] == '{' {
		return name[1:], rest
	}
	end := 0
	for end < len(text) && (isDigit(text[end]) || !isDigit(text[0]) && (isLetter(text[end]) || text[end] == '_')) {
		end++
	}
	return text[:end], text[end:]
}

// RegexTemplate is [AppendRegexTemplate] for a replacement that is not known before the run.
func RegexTemplate(a *Arena, re *regexp.Regexp, replacement string) (string, Fault) {
	template, unknown := AppendRegexTemplate(a.reserve(2*len(replacement)), re, replacement)
	if unknown != "" {
		return "", NoSuchGroup
	}
	return a.keep(template), OK
}

// RegexReplace replaces each match in s. Package regexp allocates when there is a match.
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
