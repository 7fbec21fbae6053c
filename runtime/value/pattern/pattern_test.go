package pattern

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAgreesWithRegexp(t *testing.T) {
	atoms := []string{"a", "b", "é", ".", "[a-c]", "[^a]", `\d`, `\pL`, "(a|bc)", "(?i:k)", "^", "$", `\b`, "(?s:.)", "(|a)"}
	piece := rapid.Custom(func(t *rapid.T) string {
		return "(?:" + rapid.SampledFrom(atoms).Draw(t, "atom") + ")" + rapid.SampledFrom([]string{"", "", "*", "+", "?", "{2}", "|"}).Draw(t, "repeat")
	})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(piece, 0, 4).Draw(t, "pieces"), "")
		if rapid.Bool().Draw(t, "anywhere") {
			source = "(?s:.*)(?:" + source + ")(?s:.*)"
		}
		ours, theirs := MustCompile(source), regexp.MustCompile("^(?:"+source+")$")
		anywhere, theirsAnywhere := MustCompileAnywhere(source), regexp.MustCompile(source)
		for range 40 {
			text := rapid.StringOfN(rapid.RuneFrom([]rune("abcé1K\u212a\n ")), 0, 4, -1).Draw(t, "text")
			if rapid.Bool().Draw(t, "long") {
				text = strings.Repeat(rapid.SampledFrom([]string{"b", "-", "é"}).Draw(t, "filler"), shortText) + text
			}
			if got, want := Matches(text, anywhere), theirsAnywhere.MatchString(text); got != want {
				t.Fatalf("%q in %q: got %v, want %v", source, text, got, want)
			}
			if got, want := Matches(text, ours), theirs.MatchString(text); got != want {
				t.Fatalf("%q on %q: got %v, want %v", source, text, got, want)
			}
		}
	})
}

func TestHugeTableFallsBack(t *testing.T) {
	p := MustCompile("[ab]*a[ab]{20}")
	if p.general == nil || !Matches("ba"+strings.Repeat("b", 20), p) || Matches(strings.Repeat("b", 22), p) {
		t.Fatal("a pattern with a million states must be matched by package regexp")
	}
}
