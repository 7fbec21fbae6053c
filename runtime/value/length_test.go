package value

import (
	"testing"
	"unicode/utf8"
)

func TestLengthOfLongTexts(t *testing.T) {
	random := newRandom()
	for range 2000 {
		characters := make([]rune, random.IntN(200))
		for i := range characters {
			characters[i] = random.Int32N(1 << (7 + random.IntN(14)))
		}
		if text := string(characters); Length(text) != int64(utf8.RuneCountInString(text)) {
			t.Fatalf("%q has the length %d", text, Length(text))
		}
	}
}
