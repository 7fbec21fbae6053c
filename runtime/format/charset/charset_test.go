package charset_test

import (
	"testing"

	"github.com/sluice-etl/sluice/runtime/format/charset"
)

func TestLookup(t *testing.T) {
	for _, c := range []struct{ name, raw, want string }{
		{"UTF8", "é", "é"},
		{"unicode-1-1-utf-8", "\xE9", "\xE9"}, // left for the reader to reject
		{"windows-1252", "\x80", "€"},
		{"cp1252", "\x80", "€"},
		{"Latin1", "\x80\xE9", "\u0080é"},
		{"iso-8859-15", "\xA4", "€"},
		{"ascii", "\xE9", "\uFFFD"},
		{"cp850", "\x82", "é"},
		{"macintosh", "\x8E", "é"},
		{"IBM037", "\xC1", "A"},
		{"shift_jis", "\x93\xFA", "日"},
		{"utf_16", "a\x00", "a"},
		{"csUTF16", "a\x00", "a"},
		{"UTF-16BE", "\x00a", "a"},
	} {
		found, err := charset.Lookup(c.name)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := found.NewDecoder().String(c.raw); got != c.want {
			t.Errorf("%s reads %q as %q, want %q", c.name, c.raw, got, c.want)
		}
	}
	for _, name := range []string{"", "ansi", "utf-32", "iso-2022-kr"} {
		if _, err := charset.Lookup(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
