package value

import (
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestFromHex(t *testing.T) {
	for _, c := range []struct {
		text  string
		want  int64
		fault Fault
	}{
		{"0", 0, OK}, {"fF", 255, OK}, {"7fffffffffffffff", 1<<63 - 1, OK},
		{"8000000000000000", 0, OutOfRange}, {"", 0, NotInt}, {"0x1", 0, NotInt}, {"-1", 0, NotInt},
	} {
		if got, fault := FromHex(c.text); got != c.want || fault != c.fault {
			t.Errorf("FromHex(%q) = %d, %v; want %d, %v", c.text, got, fault, c.want, c.fault)
		}
	}
}

func TestUnixMillis(t *testing.T) {
	for _, n := range []int64{0, 1, -1, 999, -1001, 1704067200123} {
		if instant, fault := FromUnixMillis(n); fault != OK || instant != n*1000 || UnixMillis(instant+999) != n {
			t.Errorf("FromUnixMillis(%d) = %d, %v", n, instant, fault)
		}
	}
	if _, fault := FromUnixMillis(1 << 62); fault == OK {
		t.Error("an instant past the year 9999 is no fault")
	}
}

func FuzzEscapes(f *testing.F) {
	f.Add("a <b c='d'>\"é\" & \\ \n\t\x01 +%/~")
	f.Fuzz(func(t *testing.T, s string) {
		if !utf8.ValidString(s) {
			t.Skip()
		}
		var a Arena
		if got := EscapeXML(&a, s); strings.ContainsAny(got, `<>"'`) || html.UnescapeString(got) != s {
			t.Errorf("EscapeXML(%q) = %q", s, got)
		}
		var back string
		if err := json.Unmarshal([]byte(JSONString(&a, s)), &back); err != nil || back != s {
			t.Errorf("JSONString(%q) reads back as %q, %v", s, back, err)
		}
		if back, fault := URLDecode(&a, url.QueryEscape(s)+"%4%"); utf8.ValidString(s) && back != s+"%4%" {
			t.Errorf("URLDecode gives %q and %v for %q", back, fault, s)
		}
		if back, err := url.QueryUnescape(URLEncode(&a, s)); err != nil || back != s {
			t.Errorf("URLEncode(%q) reads back as %q, %v", s, back, err)
		}
	})
}
