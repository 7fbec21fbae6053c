package driver

import (
	"encoding/json"
	"strings"
	"testing"
)

// repeatsKey reads one value of sound JSON with the library's decoder.
func repeatsKey(decoder *json.Decoder) (repeats bool) {
	start, _ := decoder.Token()
	if _, nests := start.(json.Delim); !nests {
		return false
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if start == json.Delim('{') {
			key, _ := decoder.Token()
			repeats, seen[key] = repeats || seen[key], true
		}
		repeats = repeatsKey(decoder) || repeats
	}
	_, _ = decoder.Token() // the closing bracket
	return repeats
}

func FuzzCheckJSONKeys(f *testing.F) {
	for _, seed := range []string{
		`{"a":1,"a":2}`, `{"a":{"a":1},"b":[{"a":1},{"a":"a"}]}`, `{"a":{"b":1},"\u0061":2}`, `{"a\":":"{","a":"\\"}`,
		`{"\`, `}:`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := CheckJSONKeys(text) != nil
		if !json.Valid([]byte(text)) || strings.ToValidUTF8(text, "") != text {
			return
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if want := repeatsKey(decoder); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	})
}
