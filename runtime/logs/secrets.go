package logs

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"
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
	var covered []bool
	for _, r := range decodings(text) {
		folded := foldSpaces(r.text)
		for form := range s.forms {
			for at := 0; ; at += len(form) {
				next := strings.Index(folded[at:], form)
				if next < 0 {
					break
				}
				if covered == nil {
					covered = make([]bool, len(text))
				}
				at += next
				for i := r.source(at); i < r.source(at+len(form)); i++ {
					covered[i] = true
				}
			}
		}
	}
	if covered == nil {
		return text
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
