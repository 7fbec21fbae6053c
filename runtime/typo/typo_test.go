package typo

import "testing"

func TestDistance(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"", ""}: 0, {"", "abc"}: 3, {"amount", "amount"}: 0, {"amount", "amuont"}: 1, {"amount", "amont"}: 1,
		{"größe", "grösse"}: 2, {"kitten", "sitting"}: 3,
	} {
		a, b := []rune(pair[0]), []rune(pair[1])
		if there, back := Distance(a, b), Distance(b, a); there != want || back != want {
			t.Errorf("%q: got %d, and %d the other way; want %d", pair, there, back, want)
		}
	}
}
