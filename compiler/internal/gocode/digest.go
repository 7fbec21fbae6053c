package gocode

import (
	"crypto/sha256"
	"fmt"
	"go/scanner"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"
)

// digest hashes the files as a function shows them. Their names start at the module.
func (s *source) digest(show func(name string, text []byte) []byte) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		text := show(name, s.files[name])
		fmt.Fprintf(hash, "%q %d\n%s", strings.TrimPrefix(name, placeOf(s.module)), len(text), text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func asItIs(_ string, text []byte) []byte { return text }

// meaning leaves out the layout and the comments of code, but for those that instruct the compiler.
func (s *source) meaning(name string, text []byte) (tokens []byte) {
	switch {
	case s.embeds[s.origins[name]]:
		return text
	case path.Base(name) == "go.mod":
		for line := range strings.Lines(string(text)) {
			line, _, _ = strings.Cut(line, "//")
			if words := strings.Fields(line); len(words) > 0 && words[0] != "module" {
				tokens = fmt.Appendln(tokens, words)
			}
		}
		return tokens
	case path.Ext(name) != ".go":
		return text
	}
	var scan scanner.Scanner
	scan.Init(token.NewFileSet().AddFile(name, -1, len(text)), text, nil, scanner.ScanComments)
	// A separator before a closing bracket comes and goes with the line breaks.
	var separator token.Token
	for {
		switch _, kind, literal := scan.Scan(); {
		case kind == token.EOF:
			return tokens
		case kind == token.SEMICOLON || kind == token.COMMA:
			if separator != 0 {
				tokens = fmt.Appendln(tokens, separator)
			}
			separator = kind
		case kind != token.COMMENT || strings.HasPrefix(literal, "//go:"):
			if separator != 0 && kind != token.RBRACE && kind != token.RPAREN {
				tokens = fmt.Appendln(tokens, separator)
			}
			tokens, separator = fmt.Appendf(tokens, "%v %q\n", kind, literal), 0
		}
	}
}
