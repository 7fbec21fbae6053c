package strips

import (
	"math/rand/v2"
	"testing"
)

func TestDigitsAgreeWithTheirPortableTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	text := make([]byte, 300)
	for range 1000 {
		for i := range text {
			if text[i] = byte('0' + random.IntN(10)); random.IntN(30) == 0 {
				text[i] = "-+ ./:\xB0\x00"[random.IntN(8)]
			}
		}
		var pairs Pairs
		rows, leave := 1+random.IntN(64), random.IntN(2)
		for i := range rows {
			start := 1 + random.Uint32N(250)
			pairs.Set(i, start, start+random.Uint32N(20))
		}
		var got, want ints
		read := pairs.ReadDigits(text, rows, leave, &got)
		if portable := readDigitsPortable(New(text, pairs[:]), rows, leave, &want); read != portable {
			t.Fatalf("the kernels read %b and %b", read, portable)
		}
		for i := range rows {
			if read>>i&1 != 0 && got[i] != want[i] {
				t.Fatalf("%d became %d", want[i], got[i])
			}
		}
	}
}
