package csv

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// reference reads two string columns in the plainest way: by regular expressions, from start to end.
type reference struct {
	escapes, comments bool
}

var (
	lineEndPattern = regexp.MustCompile(`\r\n|\r|\n`)
	fillerPattern  = regexp.MustCompile(`^[, \t]*(\r\n|\r|\n|$)`)
	commentPattern = regexp.MustCompile(`^#[^\r\n]*(\r\n|\r|\n|$)`)
	escapePattern  = regexp.MustCompile(`(?s)\\(.)`)
	// These two are without and with an escape character.
	barePattern   = map[bool]*regexp.Regexp{false: regexp.MustCompile(`^[^,\r\n]*`), true: regexp.MustCompile(`(?s)^(\\\r\n|\\.|[^,\r\n\\])*`)}
	quotedPattern = map[bool]*regexp.Regexp{false: regexp.MustCompile(`^[ \t]*"((?:""|[^"])*)("[ \t]*)?`), true: regexp.MustCompile(`(?s)^[ \t]*"((?:""|\\.|[^"\\])*)("[ \t]*)?`)}
	quotedEscape  = map[bool]*regexp.Regexp{false: regexp.MustCompile(`"(")`), true: regexp.MustCompile(`(?s)["\\](.)`)}
)

// cell returns the value at the start of a text, and what follows it.
func (r reference) cell(text string) (value, rest string, misquoted, fatal bool) {
	quoted := quotedPattern[r.escapes].FindStringSubmatch(text)
	if quoted != nil {
		text = text[len(quoted[0]):]
		misquoted = text != "" && !strings.ContainsAny(text[:1], ",\r\n")
		if quoted[2] == "" || misquoted && strings.ContainsAny(quoted[1], "\r\n") {
			return "", "", false, true
		}
	}
	value = barePattern[r.escapes].FindString(text)
	rest = text[len(value):]
	if r.escapes {
		value = escapePattern.ReplaceAllString(value, "$1")
	}
	if value = strings.TrimSpace(value); quoted != nil {
		value = quotedEscape[r.escapes].ReplaceAllString(quoted[1], "$1")
	}
	if value == "" {
		value = null
	}
	return value, rest, misquoted, rest == `\`
}

// read takes the text below a header. Its failure is only the line.
func (r reference) read(body string) (want outcome) {
	lineOf := func(rest string) int { return 2 + len(lineEndPattern.FindAllString(body[:len(body)-len(rest)], -1)) }
	var skipped int64
	for rest := body; rest != ""; {
		filler := fillerPattern.FindString(rest)
		if r.comments && rest[0] == '#' {
			filler = commentPattern.FindString(rest)
		}
		if filler != "" {
			rest = rest[len(filler):]
			skipped++
			continue
		}
		start, cells, code := rest, []string{}, ""
		for more := true; more; rest, more = strings.CutPrefix(rest, ",") {
			value, after, misquoted, fatal := r.cell(rest)
			if fatal {
				want.Failure = fmt.Sprint("line ", lineOf(rest))
				return want
			}
			if cells, rest = append(cells, value), after; misquoted {
				code = "BAD_QUOTE"
			}
		}
		raw := start[:len(start)-len(rest)]
		switch {
		case !utf8.ValidString(raw):
			code = "BAD_ENCODING"
		case code == "" && len(cells) < 2:
			code = "TOO_FEW_CELLS"
		case code == "" && len(cells) > 2:
			code = "TOO_MANY_CELLS"
		}
		row := fmt.Sprintf("%d: %s", lineOf(start), strings.Join(cells, "|"))
		if code != "" {
			row = fmt.Sprintf("%d! %s %s", lineOf(start), code, raw)
		}
		want.Rows, want.Skipped, skipped = append(want.Rows, row), want.Skipped+skipped, 0
		rest = rest[len(lineEndPattern.FindString(rest)):]
	}
	want.Skipped += skipped
	return want
}

var failedLine = regexp.MustCompile(`line \d+`)

// differences compares the reader with the reference, for each size of chunk: on a file with either scanner, and on a pipe.
func (r reference) differences(t testing.TB, path, body string, config engine.Config, sizes ...int) string {
	text := "a,b\n" + body
	options := reading("a b", writeFile(t, path, text))
	if r.escapes {
		options.Escape = '\\'
	}
	if r.comments {
		options.Comment = '#'
	}
	want := r.read(body)
	for _, size := range sizes {
		for _, way := range []struct {
			path     string
			portable bool
		}{{path, false}, {path, true}, {"-", size%2 == 0}} {
			options.Paths[0], config.Stdin = way.path, strings.NewReader(text)
			got := read(options, setting{Config: config, chunkSize: size, portable: way.portable})
			if line := failedLine.FindString(got.Failure); line != "" {
				got.Failure = line
			}
			if !cmp.Equal(want, got) {
				return fmt.Sprintf("%q from %+v in chunks of %d:\n%s", body, way, size, cmp.Diff(want, got))
			}
		}
	}
	return ""
}

func joined(pieces *rapid.Generator[string], most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(pieces, 0, most), func(pieces []string) string { return strings.Join(pieces, "") })
}

func TestReaderAgreesWithTheReference(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in.csv")
	noise := rapid.SampledFrom([]string{"a", "bc", "é", ",", ",", "\n", "\n", "\r\n", "\r", `"`, `""`, `","`, " ", "\t", `\`, "#", "\xE9", "\x00"})
	cell := rapid.OneOf(
		rapid.SampledFrom([]string{"", "x", " y ", "日本語", strings.Repeat("long", 20)}),
		rapid.Map(joined(noise, 6), func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }),
	)
	record := rapid.Custom(func(t *rapid.T) string {
		return cell.Draw(t, "a") + "," + cell.Draw(t, "b") + rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
	})
	bodies := rapid.OneOf(joined(record, 12), joined(noise, 40), joined(rapid.OneOf(record, noise), 16))
	rapid.Check(t, func(rt *rapid.T) {
		r := reference{escapes: rapid.Bool().Draw(rt, "escapes"), comments: rapid.Bool().Draw(rt, "comments")}
		body := bodies.Draw(rt, "body")
		config := engine.Config{Threads: rapid.IntRange(1, 4).Draw(rt, "threads"), RowSetSize: rapid.IntRange(0, 3).Draw(rt, "rows")}
		sizes := make([]int, len(body)+1) // so that the first chunk ends at every offset
		for i := range sizes {
			sizes[i] = i
		}
		if diff := r.differences(t, path, body, config, sizes...); diff != "" {
			rt.Fatal(diff)
		}
	})
}

func FuzzReader(f *testing.F) {
	f.Add("1,\"a\n2,b\n\"\r\n3,12\" pipe\n\n#\\\n", uint8(3), uint8(0))
	f.Add(strings.Repeat("\"é\"\"\",x\r", 20), uint8(70), uint8(7))
	for _, end := range []string{`#\`, `1,x\`, "1,x\\\r"} {
		f.Add(end, uint8(0), uint8(3))
	}
	path := filepath.Join(f.TempDir(), "in.csv")
	f.Fuzz(func(t *testing.T, body string, size, flags uint8) {
		r := reference{escapes: flags&1 != 0, comments: flags&2 != 0}
		if diff := r.differences(t, path, body[:min(len(body), 2000)], engine.Config{Threads: 1 + int(flags>>2&1)}, int(size)); diff != "" {
			t.Fatal(diff)
		}
	})
}
