//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestDigest(t *testing.T) {
	of := func(text string, unordered bool) fingerprint {
		path := filepath.Join(t.TempDir(), "out.csv")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		f, err := digest(path, unordered)
		if err != nil {
			t.Fatal(err)
		}
		return f
	}
	for _, test := range []struct {
		a, b            string
		unordered, same bool
	}{
		{"h\n1\n2\n", "h\n1\n2\n", false, true},
		{"h\n1\n2\n", "h\n2\n1\n", false, false},
		{"h\n1\n2\n", "h\n2\n1\n", true, true},
		{"h\n1\n2\n", "1\nh\n2\n", true, false},
		{"h\n1\n1\n", "h\n2\n2\n", true, false},
		{"h\n1\n2", "h\n1\n3", true, false},
	} {
		if same := of(test.a, test.unordered) == of(test.b, test.unordered); same != test.same {
			t.Errorf("%+v: same is %t", test, same)
		}
	}
}

func TestRatioIsOfMediansAndTheFasterPeer(t *testing.T) {
	const s = time.Second
	got := markdown([]result{{
		job:    "totals",
		sluice: []measure{{time: 9 * s, peak: 1 << 20}, {time: 1 * s, peak: 3 << 20}, {time: 2 * s, peak: 2 << 20}},
		duckdb: []measure{{time: 8 * s}},
		polars: []measure{{time: 6 * s}, {time: 8 * s}},
	}})
	if want := "| `totals` | 2.00 s, 3 MiB | 8.00 s, 0 MiB | 7.00 s, 0 MiB | 3.5 |\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
