package csv

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func TestShortStringsAgreeWithTheirPortableTwin(t *testing.T) {
	random, missed, taken := rand.New(rand.NewPCG(5, 5)), 0, 0
	for range 2000 {
		s := newStyle(spec.WriteCSV{Separator: []string{",", "\t", "|"}[random.IntN(3)], Quote: '"'}, nil)
		texts := make([]string, 1+random.IntN(format.BatchRows))
		for i := range texts {
			text := make([]byte, 40)
			for at := range text {
				if text[at] = byte('a' + random.IntN(26)); random.IntN(20) == 0 {
					text[at] = ",\t|\"\r\n\x0E\x00 \xE9"[random.IntN(10)]
				}
			}
			texts[i] = string(text)[random.IntN(20):][:random.IntN(20)]
		}
		var got, want [format.BatchRows]value.Short
		gotLeft, wantLeft := s.shortStrings(&got, texts), s.portableShortStrings(&want, texts)
		for i, text := range texts {
			switch {
			case gotLeft>>i&1 != 0:
				missed += int(^wantLeft >> i & 1)
			case wantLeft>>i&1 != 0 || string(got[i][:got[i].Len()]) != text:
				t.Fatalf("%q became %q", text, got[i])
			default:
				taken++
			}
		}
	}
	if missed*50 > taken {
		t.Errorf("%d texts were taken, and %d left that could have been", taken, missed)
	}
}

func TestCopyLongAgreesWithItsPortableTwin(t *testing.T) {
	s := newStyle(spec.WriteCSV{Separator: ";", Quote: '\''}, nil)
	for size := longText; size < 5*longText; size++ {
		for at := range size {
			for _, c := range []byte(";'\r\n\t\",\xBB") {
				text := bytes.Repeat([]byte("a"), size)
				text[(at*7)%size], text[at] = "a;"[size%2], c
				got, want := make([]byte, size+1), make([]byte, size+1)
				holds := s.copyLong(got[:size], string(text))
				if holds != s.portableCopyLong(want[:size], string(text)) || !bytes.Equal(got, want) {
					t.Fatalf("%q became %q, and holds %d", text, got, holds)
				}
			}
		}
	}
}
