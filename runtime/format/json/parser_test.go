package json

import (
	"bytes"
	reference "encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// padded follows a text with bytes that would continue it, if the parser took them for part of it.
func padded(text, filler string) string { return (text + strings.Repeat(filler, padding))[:len(text)] }

// lookUp finds a path of two keys as encoding/json does.
func lookUp(record, outer, inner string) reference.RawMessage {
	var top, below map[string]reference.RawMessage
	if reference.Unmarshal([]byte(record), &top) != nil || inner == "" {
		return top[outer]
	}
	if flat := top[outer+"."+inner]; flat != nil || reference.Unmarshal(top[outer], &below) != nil {
		return flat
	}
	return below[inner]
}

// FuzzParser holds the parser to encoding/json, after one record has taught it some keys.
func FuzzParser(f *testing.F) {
	f.Add(`{"a":1,"b":{"c":"x"}}`, `{"a":-1.5e+3,"b":{"c":"\ud83d\ude00\n"},"d":[true,null,{}]}`)
	f.Add(`{"a_key_of_more_than_two_words": 1, "a": 2}`, `{"a_key_of_more_than_two_wordz":  1, "a": "é"}`)
	f.Add(`{"a":{"a":1}}`, `{"b.c":false,"a":[1,2,]}`)
	f.Add(`{"a":"x","b":1}`, `{"a":`)
	f.Fuzz(func(t *testing.T, first, second string) {
		p := newParser(newPaths(readtest.Fields("a b.c")))
		for i, record := range []string{first, second, first} {
			record = padded(strings.TrimLeft(record, " \t\r\n"), `1"}`[i:i+1])
			sound := p.parse(record)
			if !sound && (p.flaw.code == duplicateKey || p.flaw.code == tooDeep) {
				continue
			}
			if want := reference.Valid([]byte(record)) && utf8.ValidString(record) && record[0] == '{'; sound != want {
				t.Fatalf("%q: sound is %v: %+v", record, sound, p.flaw)
			}
			if sound {
				leavesOf(record)
				checkValue(t, record, p.values[p.paths.ofField[0]], lookUp(record, "a", ""))
				checkValue(t, record, p.values[p.paths.ofField[1]], lookUp(record, "b", "c"))
			}
		}
	})
}

func checkValue(t *testing.T, record string, v span, want reference.RawMessage) {
	t.Helper()
	got, whole := []byte(record[v.start:v.end]), true
	if v.kind == plainString || v.kind == escapedString {
		var text string
		if err := reference.Unmarshal(want, &text); err != nil {
			t.Fatalf("%q: %v", record, err)
		}
		got, whole = appendUnescaped(nil, string(got))
		want = []byte(text)
	}
	if whole && !bytes.Equal(got, want) || !whole && !bytes.ContainsRune(want, utf8.RuneError) {
		t.Fatalf("%q: got %q, want %q", record, got, want)
	}
}

// FuzzReader requires the same outcome wherever a text is cut, and a row for each element of a valid array.
func FuzzReader(f *testing.F) {
	f.Add("{\"a\":1}\r\n\n{\"a\":\"x\\\"\"}", uint8(3))
	f.Add("[{\"a\":[1,{}]},\n2,\"]\" ,{\"b\":\"\\\\\"}]", uint8(1))
	f.Add("{\n\"a\":1}{\"a\":2}", uint8(5))
	f.Fuzz(func(t *testing.T, content string, size uint8) {
		in := input("a", storage.Stdin)
		in.Fields[0].Default = new("")
		want := read(in, engine.Config{Threads: 1, Stdin: strings.NewReader(content)}, 0)
		got := read(in, engine.Config{Threads: 1, Stdin: strings.NewReader(content)}, int(size)+1)
		if fmt.Sprint(got) != fmt.Sprint(want) || strings.Contains(got.Failure, "internal error") {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		var elements []reference.RawMessage
		if reference.Unmarshal([]byte(content), &elements) == nil && elements != nil && (got.Failure != "" || len(got.Rows) != len(elements)) {
			t.Fatalf("got %+v for %d elements", got, len(elements))
		}
	})
}

func TestKeysThatAreDataAreNotAllRemembered(t *testing.T) {
	p := newParser(newPaths(readtest.Fields("id late")))
	for i := range 3 * maxRemembered {
		if !p.parse(padded(fmt.Sprintf(`{"k%d":1,"id":2}`, i), " ")) {
			t.Fatal(p.flaw)
		}
	}
	if !p.parse(padded(`{"new":1,"late":2}`, " ")) || p.values[p.paths.ofField[1]].kind != number || len(p.members) > maxRemembered+2 {
		t.Errorf("values %v, with %d members", p.values, len(p.members))
	}
}

func TestKeysStayInTheirObject(t *testing.T) {
	p := newParser(newPaths(readtest.Fields("id")))
	p.parse(padded(`{"`+strings.Repeat("k", maxKey+1)+`":1,"id":2}`, " "))
	if !p.parse(padded(`{"x":{"y":1,"id":2}}`, " ")) || p.values[p.paths.ofField[0]].kind != absent {
		t.Errorf("x.id was taken for id: %v", p.values)
	}
}
