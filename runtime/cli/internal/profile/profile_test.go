package profile

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func number(id, n uint64) []byte { return binary.AppendUvarint([]byte{byte(id << 3)}, n) }

func nested(id byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append([]byte{id<<3 | wireBytes, byte(len(body))}, body...)
}

// example has one location with an inlined call, and a sample with packed locations and unpacked values.
func example() []byte {
	line := func(function, line uint64) []byte {
		return nested(locationLine, number(lineFunction, function), number(lineNumber, line))
	}
	return slices.Concat(
		nested(profileSample, nested(sampleLocations, []byte{7}), number(sampleValues, 1), number(sampleValues, 10e6)),
		nested(profileLocation, number(locationID, 7), line(1, 300), line(2, 4)),
		nested(profileFunction, number(functionID, 1), number(functionName, 1), number(functionFile, 2)),
		nested(profileFunction, number(functionID, 2), number(functionName, 3)),
		nested(profileString), nested(profileString, []byte("inner")), nested(profileString, []byte("a.go")), nested(profileString, []byte("outer")),
	)
}

func TestDecode(t *testing.T) {
	got, err := decode(example())
	want := []Sample{{Stack: []Frame{{"inner", "a.go", 300}, {"outer", "", 4}}, Time: 10e6}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if _, err := decode(example()[:len(example())-1]); err == nil {
		t.Error("a truncated profile was accepted")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(example())
	f.Fuzz(func(t *testing.T, data []byte) {
		if samples, err := decode(data); err != nil && samples != nil {
			t.Errorf("samples came with the error %v", err)
		}
	})
}
