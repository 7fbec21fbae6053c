package engine

import (
	"cmp"
	"os"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Path is a text that may serve as a glob, and may hold the name of a listed file, which must never act as one.
type Path struct {
	// Mask is the Text with an underscore for each byte that a glob would mistake.
	Text, Mask string
}

var masker = strings.NewReplacer("*", "_", "?", "_", "[", "_", `\`, "_")

// PlainPath returns a path that names just what it spells.
func PlainPath(text string) Path {
	if !strings.ContainsAny(text, "*?[") {
		return Path{text, text}
	}
	return Path{text, masker.Replace(text)}
}

// Glob returns the path with each masked wildcard in brackets, where it stands for itself.
func (p Path) Glob() string {
	var glob strings.Builder
	for i := range len(p.Text) {
		switch c := p.Text[i]; {
		case c == p.Mask[i] || c == '\\' && os.IsPathSeparator(c):
			glob.WriteByte(c)
		case c == '\\':
			glob.WriteString(`[\\]`)
		default:
			glob.Write([]byte{'[', c, ']'})
		}
	}
	return glob.String()
}

// Path is [Params.Expand] for the path of an input.
func (ps *Params) Path(template string) Path {
	mask := spec.Expand(template, func(name string) string { return cmp.Or(ps.Mask(name), ps.Text(name)) })
	return Path{ps.Expand(template), mask}
}

// Mask returns the [Path.Mask] of a parameter's value, or "" if it has none.
func (ps *Params) Mask(name string) string { return ps.masks[name] }
