package spec

import (
	"iter"
	"strings"
)

// Piece is a stretch of a template: plain text, or the name inside a ${name}.
type Piece struct {
	Text   string
	IsName bool
	// Offset is where the piece starts in the template.
	Offset int
}

// Pieces splits a template. $${ is a literal ${, and so is a ${ that is never closed.
func Pieces(template string) iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		for at := 0; at < len(template); {
			rest := template[at:]
			piece, size := Piece{Text: rest, Offset: at}, len(rest)
			open := strings.Index(rest, "${")
			switch {
			case open > 0 && rest[open-1] == '$':
				piece.Text, size = rest[:open]+"{", open+2
			case open > 0:
				piece.Text, size = rest[:open], open
			case open == 0:
				if end := strings.IndexByte(rest, '}'); end > 0 {
					piece.Text, piece.IsName, size = rest[2:end], true, end+1
				}
			}
			if !yield(piece) {
				return
			}
			at += size
		}
	}
}

// Escape returns the template that stands for a text as it is.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Expand replaces each ${name} of a template. Values are not expanded again.
func Expand(template string, lookup func(name string) string) string {
	var text strings.Builder
	for piece := range Pieces(template) {
		if piece.IsName {
			piece.Text = lookup(piece.Text)
		}
		text.WriteString(piece.Text)
	}
	return text.String()
}
