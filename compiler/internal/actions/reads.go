package actions

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// The rows of a for_each may share a file or a table that the callee itself takes up, since it is then no result.
// That must show in the definitions. Where it does not, the rows are refused, and nothing is lost.

// read is a text in which a definition names what it takes up: a path, a glob, a query or a word of a command.
type read struct {
	// text is a template over the definition's parameters, and so is database, the URL at which a query runs.
	text, database string
	// mayDelete is set if it may do no more than clear the place, and so counts only after the write.
	mayDelete bool
}

// mostReads limits what is compared with each write.
const mostReads = 2000

// addRead leaves out repeats, since each level of workflows multiplies them.
func addRead(reads []read, r read) []read {
	if r.text == "" || len(reads) == mostReads || slices.Contains(reads, r) {
		return reads
	}
	return append(reads, r)
}

// noteCommand takes each argument for a path, and each word in one, as a shell might.
func (a *action) noteCommand(command spec.Command) {
	texts := slices.Clone(command.Args)
	for _, variable := range command.Env {
		texts = append(texts, variable.Value)
	}
	endsWord := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'=@<;|&(),`, r) }
	for _, text := range texts {
		for _, word := range append(strings.FieldsFunc(text, endsWord), text) {
			if word == "*" { // more likely that of a SELECT
				continue
			}
			a.reads = addRead(a.reads, read{text: word, mayDelete: true})
			if command.Dir != "" {
				a.reads = addRead(a.reads, read{text: path.Join(command.Dir, word), mayDelete: true})
			}
		}
	}
}

// noteStatement notes one of a sql action.
func (a *action) noteStatement(statement *load.Node) {
	url := a.DeclaredConnection(a.options).Get("url")
	a.reads = addRead(a.reads, read{text: statement.Text(), database: url.Text(), mayDelete: true})
}

var sqlQuotes = strings.NewReplacer(`"`, "", "`", "")

// isReadBy reports whether any of some reads names the file or the table.
func (w write) isReadBy(reads []read) bool {
	if w.table == "" {
		return slices.ContainsFunc(reads, func(r read) bool { return r.database == "" && r.namesFile(w.shown) })
	}
	name := regexp.QuoteMeta(strings.ToValidUTF8(w.table, ""))
	source := regexp.MustCompile(`(?i)\b(from|join|using|table|truncate|copy)\s+` + name + `([^\pL\pN_.$]|$)`)
	return slices.ContainsFunc(reads, func(r read) bool {
		return (r.database == "" || r.database == w.database) && source.MatchString(sqlQuotes.Replace(r.text))
	})
}

// namesFile reports whether the text matches a file, or a folder that holds it.
func (r read) namesFile(file string) bool {
	matches := func(pattern, name string) bool {
		matched, _ := path.Match(pattern, name) // a malformed pattern is a plain name
		return matched || pattern == name
	}
	pattern, _, isDeep := strings.Cut(r.text, "**")
	if isDeep && !matches(path.Base(r.text), path.Base(file)) {
		return false
	}
	pattern = path.Clean(pattern)
	for name := path.Clean(file); !matches(pattern, name); name = path.Dir(name) {
		if name == path.Dir(name) {
			return false
		}
	}
	return true
}

// readsFor returns the reads of the workflow that can take up what an action writes. One on the way of a failure
// does not serve the rows that succeed.
func (w *workflow) readsFor(writer *action) (reads []read) {
	for _, other := range w.actions {
		if w.withoutFailure[writer] && !w.withoutFailure[other] {
			continue
		}
		for _, r := range other.reads {
			if len(reads) == mostReads {
				return reads
			}
			if !r.mayDelete || other != writer && writer.reach[other] {
				reads = append(reads, r)
			}
		}
	}
	return reads
}
