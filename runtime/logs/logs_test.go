package logs

import (
	"io"
	"strconv"
	"testing"
)

func TestMask(t *testing.T) {
	const key = "{\n  private-key-text\n}"
	for _, c := range []struct{ secret, text, want string }{
		{key, "got " + key, "got ***"},
		{key, "  private-key-text", "  ***"},
		{key, "{}", "{}"},
		{"hunter2\n", "login hunter2 refused", "login *** refused"},
		{`a"b\c`, strconv.Quote(`a"b\c`), `"***"`},
		{"", "nothing is hidden", "nothing is hidden"},
	} {
		log := New(io.Discard, Basic, false)
		log.Hide(c.secret)
		if got := log.Mask(c.text); got != c.want {
			t.Errorf("with the secret %q, %q is masked as %q, want %q", c.secret, c.text, got, c.want)
		}
	}
}
