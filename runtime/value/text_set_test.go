package value

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestShortWordsIgnoreWhatFollowsTheString(t *testing.T) {
	random, memory := rand.New(rand.NewPCG(1, 2)), make([]byte, 3*4096) // some strings end a page
	for i := range memory {
		memory[i] = byte(random.Uint32())
	}
	for at := range len(memory) - MostShort {
		for n := range MostShort + 1 {
			want := [16]byte{MostShort: byte(n)}
			copy(want[:], memory[at:at+n])
			low, high := ShortWords(View(memory[at : at+n]))
			if low != binary.LittleEndian.Uint64(want[:]) || high != binary.LittleEndian.Uint64(want[8:]) {
				t.Fatalf("%q gives %#x, %#x", memory[at:at+n], low, high)
			}
		}
	}
}

func TestTextSetHasJustItsStrings(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(longest int) string {
		// The strings differ in few bytes, and those are often the last of a word.
		text := []byte("a\x00aaaaaaaaaaaaaaaaaa")[:random.IntN(longest+1)]
		for _, at := range []int{0, 7, 14, random.IntN(15)} {
			if at < len(text) && random.IntN(2) == 0 {
				text[at] = byte(random.IntN(3) << 7)
			}
		}
		return string(text)
	}
	for range 2000 {
		texts := make([]string, 1+random.IntN(MostInSet))
		for i := range texts {
			texts[i] = draw(MostShort)
		}
		set := NewTextSet(texts...)
		for range 100 {
			if text := draw(MostShort + 2); set.Has(text) != slices.Contains(texts, text) {
				t.Fatalf("the set of %q is wrong about %q", texts, text)
			}
		}
	}
}
