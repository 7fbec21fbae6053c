package diag

import "fmt"

// A Source is a file of the user's. Its lines end in LF, CRLF or CR.
type Source struct {
	Name string
	Text []byte
	// UsedBy names the definition for which a shared file was read.
	UsedBy string

	passwords []password
}

// LineStarts returns the byte offset at which each line starts.
func (s *Source) LineStarts() []int {
	starts := []int{0}
	for i, c := range s.Text {
		if c == '\n' || c == '\r' && (i+1 == len(s.Text) || s.Text[i+1] != '\n') {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// A Pos is a place in a source. Lines and columns count from 1, and columns
// count characters. Line 0 stands for the whole file, and the zero Pos for no
// place at all.
type Pos struct {
	Source       *Source
	Line, Column int
}

// String returns "file:line:column", or as much of it as is known.
func (p Pos) String() string {
	if p.Source == nil || p.Line == 0 {
		return p.file()
	}
	return fmt.Sprintf("%s:%d:%d", p.Source.Name, p.Line, p.Column)
}

func (p Pos) file() string {
	if p.Source == nil {
		return ""
	}
	return p.Source.Name
}
