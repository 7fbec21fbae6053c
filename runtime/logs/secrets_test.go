package logs

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
)

var encoders = []func(string) string{
	url.QueryEscape, url.PathEscape, html.EscapeString,
	func(text string) string { return inner(strconv.QuoteToASCII(text)) },
	func(text string) string {
		quoted, _ := json.Marshal(text)
		return strings.ReplaceAll(inner(string(quoted)), "/", `\/`)
	},
	func(text string) (escaped string) {
		for _, unit := range utf16.Encode([]rune(text)) {
			escaped += fmt.Sprintf(`\u%04X`, unit)
		}
		return escaped
	},
	func(text string) (escaped string) {
		for _, c := range []byte(text) {
			escaped += fmt.Sprintf("%%%02x", c)
		}
		return escaped
	},
}

func inner(quoted string) string { return quoted[1 : len(quoted)-1] }

func TestASecretIsMaskedUnderAnyEscapes(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`aZ09/+&%\"'<> =#;é😀`)
	for range 1000 {
		secret := "k"
		for range 8 {
			secret += string(alphabet[random.IntN(len(alphabet))])
		}
		secret += "k"
		spelled := secret
		for range random.IntN(deepestEscape + 1) {
			spelled = encoders[random.IntN(len(encoders))](spelled)
		}
		var s Secrets
		s.Hide(secret)
		if got := s.Mask(`100% \ & (` + spelled + ")"); got != `100% \ & (***)` {
			t.Fatalf("%q, spelled %s, gives %s", secret, spelled, got)
		}
	}
}

func TestASecretIsMaskedInALogin(t *testing.T) {
	var s Secrets
	s.Hide("correct horse battery")
	for _, user := range []string{"a", "ab", "abc"} {
		login := base64.StdEncoding.EncodeToString([]byte(user + ":correct horse battery"))
		if got := s.Mask(login); len(got) > len("YWJjOm***Q==") {
			t.Errorf("%s gives %s", login, got)
		}
	}
}

func TestSecretsThatOverlapLeaveNothing(t *testing.T) {
	var s Secrets
	s.Hide("abcd")
	s.Hide("cdef")
	if got := s.Mask("<abcdef>"); got != "<***>" {
		t.Error(got)
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`a/b&c`, `%2 \u12 \ud83d\ud83d &#x; &#99999999; a%2fb&amp;c`)
	f.Fuzz(func(t *testing.T, secret, text string) {
		var s Secrets
		s.Hide(secret)
		if got := s.Mask(text + secret + text); secret != "" && !strings.Contains(secret, "*") &&
			strings.Contains(got, secret) {
			t.Errorf("%q is left in %q", secret, got)
		}
	})
}
