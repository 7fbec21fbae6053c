// Package redact finds the passwords that are written out in text. The compiler refuses what it finds, and every
// command hides it.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/logs"
)

// Span is the bytes of a text that a password takes.
type Span struct{ Start, End int }

const (
	passwordWord   = `pass(?:word|wd|phrase)|pwd`
	credentialWord = passwordWord +
		`|secret|token|(?:api|access|secret|private|subscription|functions)[-_]?key|authorization`
	quoted = `"(?:[^"\\]|\\.)*"|'[^']*'`
)

var (
	passwordName   = regexp.MustCompile(`(?i)pass(?:word|wd|phrase)$`)
	credentialName = regexp.MustCompile(`(?i)(?:` + credentialWord + `)$`)
	// A token that says where a list goes on opens nothing, PWD is a folder, and --no-password takes no value.
	harmlessName = regexp.MustCompile(
		`(?i:page|next|continuation|sync)[-_]?(?i:token)$|^(?:OLD)?PWD$|^(?:--)?(?:no|skip|ask)-`)
	// reference matches what stands for a value: the ${name} of a template, or the $NAME of a shell.
	reference = regexp.MustCompile(`\$+\{[^}]*\}|^\$[A-Z_0-9]+$`)
	// elsewhere matches what else tells a program where a value is: a shell's $name or $(command), or a file's path.
	// A key that starts with a slash has capitals too.
	elsewhere = regexp.MustCompile(`^\$(?:[a-z_]+$|\()|^(?:~|\.\.?|/[a-z]+)(?:/[a-z0-9_.-]+)+$`)

	// login finds user:password@ in a URL. A password that was pasted in may hold anything, even an @. A colon that a
	// space follows is that of a sentence.
	login = regexp.MustCompile(`(\w*)://[^\s:/\[?]*:(([^@\s][^@\n]*|)(?:@[^\s@]*)*)@`)
	// port matches one that more text follows, where an @ is that of a path, a query or a sentence.
	port = regexp.MustCompile(`^(?:\d+|\$\{[^}]*\})(?:[/?#"',\s]|[|>).:].*\s)`)
	// mysqlLogin finds user:password@tcp(host)/database.
	mysqlLogin = regexp.MustCompile(`[^\s:/@]*:([^\s/].*)@(?:tcp6?\(|unix\(|/)`)
	// The first group of each is a name, and the second its value.
	options = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|[\s?&;"'])([\w.-]+)=('[^']*'|"[^\s"]+"|[^\s&;"']+)`),
		regexp.MustCompile(`(?:^|\s)--([\w-]+) +([^\s-]\S*)`),
		regexp.MustCompile(`(?i)\b(authorization|x-[\w-]+): *(?:\w+ +)?([^\s"']+)`),
	}
	// shortOptions finds the passwords that curl and MySQL's programs take behind one letter.
	shortOptions = []*regexp.Regexp{
		regexp.MustCompile(`\bcurl\s(?:[^|;&]*\s)?(?:-u *|--user +)["']?[^\s:]*:([^\s"']+)`),
		regexp.MustCompile(`\b(?:mysql|mariadb)[a-z-]*\s(?:[^|;&]*\s)?-p(\S+)`),
	}
	sqlPassword = regexp.MustCompile(`(?i)\b(?:password|identified by) +('[^']*')`)
	// passwordKey finds a key of YAML or CUE, even a misspelt one, whose value is a password.
	passwordKey = regexp.MustCompile(`(?i)(?:pas+w\w*|authorization|api-key|-token)["']?\s*[:=]\s*(` + quoted +
		`|[^\s{].*)`)
)

// IsPasswordName reports whether a name says that its value is a password.
func IsPasswordName(name string) bool { return passwordName.MatchString(name) }

// IsCredentialName reports whether the name of a header, an option or a variable says that its value opens a door.
func IsCredentialName(name string) bool {
	return credentialName.MatchString(name) && !harmlessName.MatchString(name)
}

// IsWritten reports whether a value has text of its own, besides references to others.
func IsWritten(value string) bool {
	return strings.Trim(reference.ReplaceAllString(strings.Trim(value, `"'`), ""), " ") != ""
}

// IsWrittenOut is [IsWritten] for a value that may have other words around a reference, as "Bearer ${token}" has.
// A truth value is a switch, and opens nothing.
func IsWrittenOut(value string) bool {
	value = strings.Trim(value, `"' `)
	return !reference.MatchString(value) && !elsewhere.MatchString(value) &&
		!slices.Contains([]string{"", "true", "false", "null"}, strings.ToLower(value))
}

// Find returns the passwords in addresses, lists of options, command lines and SQL.
func Find(text string) (spans []Span) {
	for _, at := range login.FindAllStringSubmatchIndex(text, -1) {
		scheme, whole, first := strings.ToLower(text[at[2]:at[3]]), text[at[4]:at[5]], text[at[6]:at[7]]
		if first == "" && !strings.ContainsAny(whole, "/?") { // the password starts with an @
			first = whole
		}
		// Only a database's path has no @.
		isPort := port.MatchString(first)
		isDatabase := slices.Contains([]string{"postgres", "postgresql", "mysql", "mariadb"}, scheme)
		if IsWritten(first) && (!isPort || isDatabase && !strings.ContainsAny(first, "?\"', \t")) {
			spans = append(spans, Span{at[4], at[5]})
		}
	}
	for _, pattern := range []*regexp.Regexp{mysqlLogin, sqlPassword} {
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if value := text[at[2]:at[3]]; IsWritten(value) && !strings.Contains(value, "://") {
				spans = append(spans, Span{at[2], at[3]})
			}
		}
	}
	for _, pattern := range shortOptions {
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if IsWrittenOut(text[at[2]:at[3]]) {
				spans = append(spans, Span{at[2], at[3]})
			}
		}
	}
	for _, pattern := range options {
		for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if IsCredentialName(text[at[2]:at[3]]) && IsWrittenOut(text[at[4]:at[5]]) {
				spans = append(spans, Span{at[4], at[5]})
			}
		}
	}
	return spans
}

// FindKeys returns the values that look like passwords by their key, in a line that could not be understood.
func FindKeys(line string) (spans []Span) {
	for _, at := range passwordKey.FindAllStringSubmatchIndex(line, -1) {
		value := line[at[2]:at[3]]
		if !strings.HasPrefix(strings.TrimPrefix(strings.TrimLeft(value, `"'`), "Bearer "), "${") {
			spans = append(spans, Span{at[2], at[3]})
		}
	}
	return spans
}

// Text returns a text with *** for each password that [Find] finds.
func Text(text string) string {
	hidden, _ := Hide(text, Find(text), 0)
	return hidden
}

// Hide returns a text with *** for each span, and the place in it of an offset in the original.
func Hide(text string, spans []Span, offset int) (hidden string, moved int) {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var out strings.Builder
	done, moved := 0, offset
	for i, span := range spans {
		if i == 0 || span.Start > done {
			out.WriteString(text[done:span.Start] + logs.Hidden)
		}
		done = max(done, span.End)
		if offset >= done {
			moved = out.Len() + offset - done
		} else if offset >= span.Start {
			moved = out.Len() - len(logs.Hidden)
		}
	}
	return out.String() + text[done:], moved
}
