package load

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// This file finds the scalars that YAML reads without complaint, though not as their author meant them.

var (
	// People set a comment off with a space after the #, or with several before it.
	hashInText = regexp.MustCompile(`^ #([^\s#]|\s*$)`)
	openQuote  = regexp.MustCompile(`^([^"']|\w'|"[^"]*"|'[^']*')*(^|\W)("[^"]*|'[^']*)$`)
	dashedLine = regexp.MustCompile(`[\r\n] *- `)
	curlyQuote = regexp.MustCompile(`^[“„‘‚].*[”“’‘]$`)
)

// refuseSlip reports a scalar that has most likely changed on the way.
func (y *yamlReader) refuseSlip(n *Node, from *yaml.Node) {
	switch {
	case n.style == doubleQuoted:
		y.refuseEscapes(n)
	case n.style != plain:
	case n.text == "" && from.Anchor != "":
		y.refuseUnquoted(n)
	case curlyQuote.MatchString(n.text):
		y.refuse(n, n.pos, "these curly quotes would be part of the value").
			Fixf(`type straight ones, ' or "; if they are meant, put straight ones around them`)
	default:
		y.refuseInvisible(n)
		y.refuseComment(n)
	}
}

func (r *reporter) refuse(n *Node, pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	n.refuse()
	return r.errorf(pos, diag.Syntax, format, args...)
}

// end returns the offset just past a plain scalar.
func (n *Node) end() int {
	if n.text == "" {
		return n.file.offset(n.pos)
	}
	spelled := *n
	spelled.Kind = Scalar // a null has its spelling too
	return n.file.offset(spelled.PosAt(len(n.text)))
}

// refuseComment reports a # that cuts a plain scalar short, as in `subject: Order #5` and `null_if: #N/A`.
func (y *yamlReader) refuseComment(n *Node) {
	end := n.end()
	rest := firstLine(y.file.source.Text[end:])
	comment := bytes.TrimLeft(rest, " \t")
	if n.invalid || !bytes.HasPrefix(comment, []byte("#")) {
		return
	}
	_, isTruth := truthValues[n.text]
	isWhole := isTruth || decimalNumber.MatchString(n.text) || n.IsNull() && n.text != ""
	if hashInText.Match(rest) && !isWhole || openQuote.MatchString(n.text) && bytes.ContainsAny(comment, `"'`) {
		at := y.file.pos(end + len(rest) - len(comment))
		y.refuse(n, at, "YAML takes this # for the start of a comment, and ends the value here").
			Fixf("%s\nor, if it is a comment, move it to a line of its own",
				quoteFix(strings.TrimSpace(n.text+string(rest))))
	}
}

// refuseInvisible reports a character that passes for YAML's own spacing, or for nothing, in a plain scalar.
// Between words a no-break space is text like any other.
func (y *yamlReader) refuseInvisible(n *Node) {
	for i, c := range n.text {
		name, isSpace := diag.Invisible(c)
		if name == "" {
			continue
		}
		before, after := n.text[:i], n.text[i+len(string(c)):]
		isInside := before != "" && after != "" && before != "-" && !strings.HasSuffix(before, ":") && after[0] != '#'
		if !isInside || !isSpace && !isJoiner(c) {
			y.reportInvisible(n.PosAt(i), c)
			n.refuse()
			return
		}
	}
}

// isJoiner reports whether a character shapes the letters or emoji on both sides of it, as Persian needs.
func isJoiner(c rune) bool { return c == '\u200C' || c == '\u200D' }

func (r *reporter) reportInvisible(pos diag.Pos, c rune) {
	name, isSpace := diag.Invisible(c)
	remedy := "delete it"
	if isSpace {
		remedy = "type a plain space in its place"
	}
	r.errorf(pos, diag.Syntax, "this is %s, as text copied from a page or a mail often has", name).
		Fixf(`%s; if it is meant, write it as \u%04X inside double quotes`, remedy, c)
}

// Each of these matches a line up to a character that can stop the parser, though often only lines later.
var (
	falseSpace     = regexp.MustCompile(`(?m)^[ -]*(?:\w+: *)?([^\PZ ]|\p{Cf})`)
	falseDash      = regexp.MustCompile(`(?m)^ *([‐‑‒–—−•]) +\w+:`)
	hashInBrackets = regexp.MustCompile(`(?m)^[^#\n]*[\[{][^#"'\]}\n]* (#)[^\s#].*[\]}]`)
)

// reportEarlierCause reports such characters above a failure, and whether there are any.
func (y *yamlReader) reportEarlierCause(failure *parseFailure) bool {
	text, before := y.file.source.Text, y.errors
	if failure.at.line < len(y.file.starts) {
		text = text[:y.file.starts[failure.at.line]]
	}
	each := func(pattern *regexp.Regexp, report func(diag.Pos, rune)) {
		for _, match := range pattern.FindAllSubmatchIndex(text, maxErrors) {
			c, _ := utf8.DecodeRune(text[match[2]:])
			report(y.file.pos(match[2]), c)
		}
	}
	each(falseSpace, y.reportInvisible)
	each(falseDash, func(pos diag.Pos, c rune) {
		y.errorf(pos, diag.Syntax, "%c (%U) is not the dash that starts an item", c, c).Fixf("type - in its place")
	})
	each(hashInBrackets, func(pos diag.Pos, _ rune) {
		y.errorf(pos, diag.Syntax, "YAML takes this # for the start of a comment, so the bracket is not closed").
			Fixf("put the value that has it in single quotes")
	})
	return y.errors > before
}

// refuseJoinedItems reports a plain item of a list that has swallowed the next, whose dash is indented too far or
// whose comma is missing.
func (y *yamlReader) refuseJoinedItems(item *Node) {
	if !item.IsScalar() || item.Quoted() || item.invalid || !strings.Contains(item.text, " ") {
		return
	}
	written := y.file.source.Text[y.file.offset(item.pos):item.end()]
	if dashedLine.Match(written) || item.inFlow && bytes.ContainsAny(written, "\r\n") {
		y.refuse(item, item.pos, "YAML joins this line and the next into one item, %s", quote(item.text)).
			Fixf("start the dashes of a list in one column, or put a comma between items; if it is one item, quote it")
	}
}

// refuseLoneKeys reports the keys without a colon that a comma has cut from a plain value, as in {text: Hello, world},
// in and under a node that may hold anything.
func (r *reporter) refuseLoneKeys(n *Node) {
	for i, e := range n.entries {
		r.refuseLoneKey(n, i)
		r.refuseLoneKeys(e.Value)
		n.broken = n.broken || e.Value.broken
	}
	for _, item := range n.items {
		r.refuseLoneKeys(item)
		n.broken = n.broken || item.broken
	}
}

func (r *reporter) refuseLoneKey(n *Node, i int) {
	e := n.entries[i]
	if i == 0 || !e.Value.IsNull() || !e.Value.inFlow || e.Value.text != "" || e.Value.invalid {
		return
	}
	before := n.entries[i-1].Value
	if before.IsScalar() && !before.Quoted() && !bytes.HasPrefix(e.Value.source(), []byte(e.Key+":")) {
		r.refuse(e.Value, e.Pos, "inside {...} a comma ends a value, so %s would be a key", quote(e.Key)).
			Fixf("put the whole value in single quotes; if it is a key, write %s: null", e.Key)
	}
}

// rareEscapes holds what YAML makes of \b, \N, \_, \L and \P. People who write those mean the escapes of a regular
// expression or of SQL.
const rareEscapes = "\b\u0085\u00A0\u2028\u2029"

// windowsPath matches what is left of "C:\new" or "in\teams.csv", and not the lines of "Q:\nwhy not" or
// "Wrote:\nout.csv".
var windowsPath = regexp.MustCompile(`^[C-Zc-z]:[\x00-\x1F][a-z][^ ]*$|` +
	`^([A-Za-z]:[\x00-\x1F].*|[^ :]*[\x00-\x1F][^ ]*)\.(csv|tsv|txt|jsonl?|parquet|xlsx|xml|gz|zst|zip|db|sql|ya?ml|cue)$`)

// refuseEscapes reports a backslash in double quotes that was meant as itself, and happens to start an escape.
func (r *reporter) refuseEscapes(n *Node) {
	at := strings.IndexAny(n.text, rareEscapes)
	if at < 0 && windowsPath.MatchString(n.text) {
		at = strings.IndexFunc(n.text, func(c rune) bool { return c < ' ' })
	}
	if at < 0 || n.file == nil {
		return
	}
	pos := n.PosAt(at)
	written := n.file.source.Text[n.file.offset(pos):]
	if len(written) < 2 || written[0] != '\\' || bytes.ContainsAny(written[1:2], "xuU") {
		return
	}
	c := []rune(n.text[at:])[0]
	r.refuse(n, pos, "inside double quotes, %s is the character %U", written[:2], c).
		Fixf(`double each backslash; if that character is meant, write \u%04X`, c)
}
