package emit

import (
	"testing"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// FuzzText checks that any text comes back as it was, wherever it stands.
func FuzzText(f *testing.F) {
	for _, text := range []string{
		"", " ", "plain", "null", "~", "No", "010", "1.50", "1e3", "-", "-j", "- a", "a: b", "a #b", "a:", "${x}/y", "a,b", "[a]", "{a}", "? a", "*a", "&a", "!a",
		`"a"`, "it's", `a\b`, "a\nb", "a\n\n b", " a\nb", "a \nb", "a\n", "a\r\nb", "a\tb", "\x00", "\uFEFFa", "é\u2028", "---", "a\n---\n# b", "2024-01-05", "<<",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 200 {
			t.Skip()
		}
		item := Block("text", text)
		item.Comment = text
		document := Block("block", text, "list", []string{text, text}, "keys", Line(text, Quoted("a")), "items", []any{item})
		document.Comment = text
		var back struct {
			Block string
			List  []string
			Keys  map[string]string
			Items []struct{ Text string }
		}
		if err := yaml.Unmarshal(document.Document(), &back); err != nil {
			t.Fatalf("%v\n%s", err, document.Document())
		}
		if back.Block != text || back.List[1] != text || back.Keys[text] != "a" || back.Items[0].Text != text {
			t.Errorf("%q comes back as %q from\n%s", text, back, document.Document())
		}
	})
}
