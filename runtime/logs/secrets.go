package logs

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
)

// Hidden stands for a secret.
const Hidden = "***"

// shortestHidden is how long a line of a secret, or its Base64, must be to be hidden by itself. It keeps a lone brace
// from being masked everywhere.
const shortestHidden = 8

// Secrets takes secrets out of text, however it has escaped them. Its zero value is ready for use by any goroutine.
type Secrets struct {
	mu    sync.RWMutex
	forms map[string]bool
}

// Hide adds a secret: whole, line by line, and in Base64, as a login sends it.
func (s *Secrets) Hide(secret string) {
	forms := []string{secret, strings.TrimSpace(secret)}
	for _, r := range decodings(secret) { // a server may undo escapes that the secret came with
		forms = append(forms, r.text)
	}
	pieces := base64Forms(secret)
	for line := range strings.Lines(secret) {
		pieces = append(pieces, strings.TrimSpace(line))
	}
	forms = append(forms, slices.DeleteFunc(pieces, func(piece string) bool { return len(piece) < shortestHidden })...)
	s.add(forms)
}

// HideSubstrings adds every substring of a secret that has the given length, for a text that may quote a part of it.
func (s *Secrets) HideSubstrings(secret string, length int) {
	var forms []string
	for _, r := range decodings(secret) {
		for end := length; end <= len(r.text); end++ {
			forms = append(forms, r.text[end-length:end])
		}
	}
	s.add(forms)
}

func (s *Secrets) add(forms []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.forms == nil {
		s.forms = map[string]bool{}
	}
	for _, form := range forms {
		s.forms[foldSpaces(form)] = true
	}
	delete(s.forms, "")
}

// base64Forms returns a secret in Base64: alone, and at each of the three alignments within a longer text.
func base64Forms(secret string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(secret))}
	for shift := range 3 {
		plain := append(make([]byte, shift), secret...)
		encoded := base64.StdEncoding.EncodeToString(plain)
		first, end := (8*shift+5)/6, 8*len(plain)/6
		forms = append(forms, encoded[min(first, end):end])
	}
	return forms
}

// foldSpaces makes a plus and a space the same, since a query writes one as the other.
func foldSpaces(text string) string { return strings.ReplaceAll(text, "+", " ") }

// Mask returns text with [Hidden] for each substring that is a secret, escaped or not.
func (s *Secrets) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.forms) == 0 {
		return text
	}
	covered := make([]bool, len(text))
	for _, r := range decodings(text) {
		folded := foldSpaces(r.text)
		for form := range s.forms {
			for at := 0; ; at += len(form) {
				next := strings.Index(folded[at:], form)
				if next < 0 {
					break
				}
				at += next
				for i := r.source(at); i < r.source(at+len(form)); i++ {
					covered[i] = true
				}
			}
		}
	}
	var masked strings.Builder
	for i := range len(text) {
		switch {
		case !covered[i]:
			masked.WriteByte(text[i])
		case i == 0 || !covered[i-1]:
			masked.WriteString(Hidden)
		}
	}
	return masked.String()
}

// A secret has too many escaped forms to list, since each encoder escapes different characters. So the escapes in a
// message are undone, and the secret is looked for in the result.

// deepestEscape is how many layers of escapes are undone: those of a query, in JSON, in JSON.
const deepestEscape = 3

// decoded is a text with some of its escapes undone.
type decoded struct {
	text string
	// sources holds the offset in the original of each byte, and of the end. It is nil for the original.
	sources []int
}

func (r decoded) source(at int) int {
	if r.sources == nil {
		return at
	}
	return r.sources[at]
}

// escapeScheme is a way to escape. Decode gets text that starts with the mark, and returns 0 if no escape starts it.
type escapeScheme struct {
	mark   byte
	decode func(text string) (plain string, size int)
}

var escapeSchemes = []escapeScheme{{'%', decodePercent}, {'\\', decodeBackslash}, {'&', decodeEntity}}

// decodings returns the text, and all that undoing up to deepestEscape layers of escapes turns it into.
func decodings(text string) []decoded {
	all, done := []decoded{{text: text}}, 0
	for range deepestEscape {
		layer := all[done:]
		done = len(all)
		for _, r := range layer {
			for _, scheme := range escapeSchemes {
				next := r.undo(scheme)
				if !slices.ContainsFunc(all, func(known decoded) bool { return known.text == next.text }) {
					all = append(all, next)
				}
			}
		}
	}
	return all
}

func (r decoded) undo(scheme escapeScheme) decoded {
	if strings.IndexByte(r.text, scheme.mark) < 0 {
		return r
	}
	var text strings.Builder
	sources := make([]int, 0, len(r.text)+1)
	for at := 0; at < len(r.text); {
		plain, size := "", 0
		if r.text[at] == scheme.mark {
			plain, size = scheme.decode(r.text[at:])
		}
		if size == 0 {
			plain, size = r.text[at:at+1], 1
		}
		text.WriteString(plain)
		for range len(plain) {
			sources = append(sources, r.source(at))
		}
		at += size
	}
	return decoded{text.String(), append(sources, r.source(len(r.text)))}
}

// hexAfter reads the given number of hexadecimal digits behind a prefix.
func hexAfter(text, prefix string, digits int) (rune, bool) {
	rest, found := strings.CutPrefix(text, prefix)
	if !found || len(rest) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[:digits], 16, 16)
	return rune(n), err == nil
}

func decodePercent(text string) (string, int) {
	if c, ok := hexAfter(text, "%", 2); ok {
		return string([]byte{byte(c)}), len("%00")
	}
	return "", 0
}

// decodeBackslash reads the escapes of JSON and of Go.
func decodeBackslash(text string) (string, int) {
	const unit = len(`\u0000`)
	if high, ok := hexAfter(text, `\u`, 4); ok {
		low, _ := hexAfter(text[unit:], `\u`, 4)
		if pair := utf16.DecodeRune(high, low); pair != unicode.ReplacementChar {
			return string(pair), 2 * unit
		}
	}
	if strings.HasPrefix(text, `\/`) || strings.HasPrefix(text, `\'`) {
		return text[1:2], 2
	}
	c, multibyte, rest, err := strconv.UnquoteChar(text, '"')
	switch {
	case err != nil:
		return "", 0
	case multibyte:
		return string(c), len(text) - len(rest)
	}
	return string([]byte{byte(c)}), len(text) - len(rest)
}

// namedEntities are those that encoders of HTML and XML write. Package html would add two thousand to every binary.
var namedEntities = map[string]string{"&amp": "&", "&lt": "<", "&gt": ">", "&quot": `"`, "&apos": "'"}

func decodeEntity(text string) (string, int) {
	name, _, closed := strings.Cut(text[:min(len(text), len("&#x10FFFF;"))], ";")
	if !closed {
		return "", 0
	}
	if plain, ok := namedEntities[name]; ok {
		return plain, len(name) + 1
	}
	digits, numeric := strings.CutPrefix(strings.ToLower(name), "&#")
	base := 10
	if rest, isHex := strings.CutPrefix(digits, "x"); isHex {
		digits, base = rest, 16
	}
	n, err := strconv.ParseUint(digits, base, 21)
	if !numeric || err != nil {
		return "", 0
	}
	return string(rune(n)), len(name) + 1
}
