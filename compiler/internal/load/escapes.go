package load

import (
	"bytes"
	"regexp"
	"strings"
)

// rareEscapes holds what YAML makes of \b, \N, \_, \L and \P. People who write those mean the escapes of a regular
// expression or of SQL.
const rareEscapes = "\b\u0085\u00A0\u2028\u2029"

// windowsPath matches what is left of "C:\new" or "in\teams.csv", and not the lines of "Q:\nwhy not" or
// "Wrote:\nout.csv".
var windowsPath = regexp.MustCompile(`^[C-Zc-z]:[\x00-\x1F][a-z][^ ]*$|` +
	`^([A-Za-z]:[\x00-\x1F].*|[^ :]*[\x00-\x1F][^ ]*)\.(csv|tsv|txt|jsonl?|parquet|xlsx|gz|zst|zip|db|sql|ya?ml|cue)$`)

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
