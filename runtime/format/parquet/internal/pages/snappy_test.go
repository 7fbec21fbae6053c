package pages

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

type memoryScratch struct{ bytes.Buffer }

func (m *memoryScratch) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, at)
}

func (*memoryScratch) Close() {}

func FuzzSnappyStreamAgreesWithTheLibrary(f *testing.F) {
	noise := make([]byte, 700_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	far := slices.Concat(noise, bytes.Repeat([]byte("abc"), 200_000), noise[:5000], noise[600_000:])
	for _, plain := range [][]byte{nil, []byte("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa bcd bcd bcd bcd"), far} {
		packed := s2.EncodeSnappyBetter(nil, plain)
		f.Add(packed)
		f.Add(packed[:len(packed)-1])
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		size, _ := binary.Uvarint(packed)
		if size > 4<<20 {
			t.Skip()
		}
		want, refusal := snappy.DecodeStrict(nil, packed)
		const before = "levels"
		var got memoryScratch
		out := &limitedScratch{Scratch: &got, most: int64(len(before)) + int64(size)}
		_, _ = out.Write([]byte(before))
		err := decodeSnappy(out, bufio.NewReader(bytes.NewReader(packed)))
		if (err == nil) != (refusal == nil) || err == nil && got.String() != before+string(want) {
			t.Fatalf("%d bytes and %v, but the library gives %d and %v", got.Len()-len(before), err, len(want), refusal)
		}
	})
}
