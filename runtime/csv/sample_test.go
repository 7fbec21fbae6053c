package csv

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSample(t *testing.T) {
	text := "\uFEFFSales;;;\n\nid;\"unit; price\";note;\n1;2,5; a ;\nbroken\n2;3,5;\"b\nc\";\n3;4;d;\n"
	got, err := Sample(writeFile(t, filepath.Join(t.TempDir(), "in.csv.gz"), gzipped(text)), 3)
	want := SampleResult{Separator: ";", Header: []string{"id", "unit; price", "note"}, HeaderLine: 3, Rows: [][]string{{"1", "2,5", "a"}, {"2", "3,5", "b\nc"}}}
	want.Malformed = []string{"broken"}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := Sample(writeFile(t, filepath.Join(t.TempDir(), "empty.csv"), ""), 2); err == nil {
		t.Error("an empty file gave a sample")
	}
}

func TestSampleOfExports(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ text, separator, compression string }{
		{"a,b\n1,2,\n3,4,\n", ",", ""},
		{"a,b,\n1,2\n3,4\n", ",", ""},
		{"a,b\n1,2\n\uFEFFa,b\n3,4\n\x1A", ",", ""},
		{"a~|~b\n1~|~2\n3~|~4\n", "~|~", ""},
		{"a||b\n=\"1\"||2\n3||4\n", "||", ""},
		{gzipped("a§b\n1§2\n3§4\n"), "§", "gzip"},
		{zipped("x", "a;b\n--;--\n1;2\n3;4\n"), ";", "zip"},
	} {
		want := SampleResult{
			Separator: c.separator, Compression: c.compression,
			Header: []string{"a", "b"}, HeaderLine: 1, Rows: [][]string{{"1", "2"}, {"3", "4"}},
		}
		got, err := Sample(writeFile(t, "in.csv", c.text), 9)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v %s", c.text, err, diff)
		}
	}
}

func TestSampleUnderAFooter(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "a,b\n" + strings.Repeat("1,\\N\n", 20_000) + "Total,9\n,\nend\n\x1A"
	for _, path := range []string{writeFile(t, "in.csv", text), writeFile(t, "in.gz", gzipped(text))} {
		options := reading("", path)
		options.Separator, options.Escape, options.Footer = ",", '\\', 2
		last, err := SampleEnd(options, 3)
		if diff := cmp.Diff([]string{`1,\N`, "Total,9", "end"}, last); err != nil || diff != "" {
			t.Error(path, err, diff)
		}
		sample, err := SampleWith(options, 30_000)
		if err != nil || len(sample.Rows) != 20_000 || sample.Rows[0][1] != "" || sample.Malformed != nil {
			t.Errorf("%s: %d rows, malformed %q, %v", path, len(sample.Rows), sample.Malformed, err)
		}
	}
}
