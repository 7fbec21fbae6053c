package engine

import (
	"cmp"
	"os"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Path is a text that may serve as a glob, and may hold the name of a listed file, which must never act as one.
type Path struct {
	// Blanked is the Text with an underscore for each byte of such a name that a glob would mistake.
	Text, Blanked string
}

// PlainPath returns a path that names just what it spells.
func PlainPath(text string) Path {
	blanked := []byte(text)
	for i, c := range blanked {
		if c == '*' || c == '?' || c == '[' || c == '\\' && !os.IsPathSeparator(c) {
			blanked[i] = '_'
		}
	}
	return Path{text, string(blanked)}
}

// DerivedPath returns the path of a text, given what the same work has made of blanked values. Where that does not tell
// which wildcards have come from a name, none acts.
func DerivedPath(text, blanked string) Path {
	plain := PlainPath(text)
	if len(blanked) != len(text) {
		return plain
	}
	for i := range len(text) {
		if blanked[i] != text[i] && blanked[i] != plain.Blanked[i] {
			return plain
		}
	}
	return Path{text, blanked}
}

// HasBlanks reports whether the path has a byte that a glob would mistake.
func (p Path) HasBlanks() bool { return p.Text != p.Blanked }

// Glob returns the path with each blanked wildcard in brackets, where it stands for itself.
func (p Path) Glob() string {
	var glob strings.Builder
	for i := range len(p.Text) {
		switch c := p.Text[i]; c {
		case p.Blanked[i]:
			glob.WriteByte(c)
		case '\\':
			glob.WriteString(`[\\]`)
		default:
			glob.Write([]byte{'[', c, ']'})
		}
	}
	return glob.String()
}

// Path is [Params.Expand] for the path of an input.
func (ps *Params) Path(template string) Path {
	return Path{ps.Expand(template), spec.Expand(template, ps.BlankedText)}
}

// BlankedText returns the [Path.Blanked] of a parameter's value.
func (ps *Params) BlankedText(name string) string { return cmp.Or(ps.blanked[name], ps.Text(name)) }

// Blanked returns the parameters with [Path.Blanked] in place of each text.
func (ps *Params) Blanked() *Params {
	twin := &Params{Zone: ps.Zone, now: ps.now, texts: map[string]string{}}
	for name := range ps.texts {
		twin.texts[name] = ps.BlankedText(name)
	}
	return twin
}
