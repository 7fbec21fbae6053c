package fixed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// drawnField writes cells as a program would, and knows what each means.
type drawnField struct {
	declared string
	width    int
	isString bool
	draw     func() (cell, meaning string)
}

func drawString(random *rand.Rand, letters []rune, size func(string) int) drawnField {
	width := pick(random, 1, 3, 8, 20, 56, 57, 130)
	return drawnField{fmt.Sprint("/", width), width, true, func() (string, string) {
		text, some := "", pick(random, letters[:3], letters[:3], letters)
		for range random.IntN(width + 1) {
			if longer := text + string(pick(random, some...)); size(longer) <= width {
				text = longer
			}
		}
		return text + strings.Repeat(" ", width-size(text)), strings.TrimSpace(text)
	}}
}

func drawNumber(random *rand.Rand) drawnField {
	digits, scale, sign := 3+random.IntN(20), random.IntN(3), pick(random, "", "leading", "trailing", "overpunch", "leading_overpunch")
	implied, padding := random.IntN(2) == 0, pick(random, "0", " ")
	declared := fmt.Sprintf(":decimal(%d,%d)/%d", digits, scale, digits+2)
	if scale == 0 && digits < 19 {
		declared = fmt.Sprint(":int/", digits+2)
	}
	if implied {
		declared += fmt.Sprint("v", scale)
	}
	return drawnField{strings.TrimSuffix(declared+","+sign, ","), digits + 2, false, func() (string, string) {
		bare := fmt.Sprint(1 + random.IntN(9))
		for range scale + random.IntN(digits-scale) {
			bare += fmt.Sprint(random.IntN(10))
		}
		minus, meaning := pick(random, "", "-"), strings.TrimSuffix(bare[:len(bare)-scale]+"."+bare[len(bare)-scale:], ".")
		if !implied {
			bare = meaning
		}
		if padding == "0" {
			bare = strings.Repeat("0", digits+1-len(bare)) + bare
		}
		punch := func(digit byte) string {
			return string(map[string]string{"": "{ABCDEFGHI", "-": "}JKLMNOPQR"}[minus][digit-'0'])
		}
		cell := map[string]string{
			"": minus + bare, "leading": fmt.Sprintf("%1s%*s", minus, digits+1, bare), "trailing": bare + (minus + "+")[:1],
			"overpunch": bare[:len(bare)-1] + punch(bare[len(bare)-1]), "leading_overpunch": punch(bare[0]) + bare[1:],
		}[sign]
		return fmt.Sprintf("%*s", digits+2, cell), minus + meaning
	}}
}

// TestWhatWasWrittenIsRead draws a layout, an encoding and the habits of a file, and cuts some of its numbers.
func TestWhatWasWrittenIsRead(t *testing.T) {
	letters := map[string]string{
		"": "ab é日😀", "windows-1252": "ab é€", "ibm037": "ab é¬", "shift_jis": "ab 表ｱ日", "gb18030": "ab 日é😀", "utf-16": "ab é😀",
	}
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 1))
		encoding := pick(random, "", "", "windows-1252", "ibm037", "shift_jis", "gb18030", "utf-16")
		units, size := spec.InCharacters, utf8.RuneCountInString
		if encoding != "utf-16" && random.IntN(2) == 0 {
			units, size = spec.InBytes, func(text string) int { return len(encode(t, encoding, text)) }
		}
		fields, list, length := make([]drawnField, 1+random.IntN(6)), "/1", 1
		for i := range fields {
			if fields[i] = drawNumber(random); random.IntN(3) == 0 {
				fields[i] = drawString(random, []rune(letters[encoding]), size)
			}
			list, length = fmt.Sprint(list, " f", i, fields[i].declared), length+fields[i].width
		}
		o := optionsOf(list)
		o.Encoding, o.Units, o.Marks.Decimal = encoding, units, "."
		details(spec.CountUnclaimed)(&o)
		lineEnd := pick(random, "\n", "\r\n", "")
		if lineEnd == "" {
			unended(length, units)(&o)
		}
		trims := lineEnd != "" && random.IntN(2) == 0
		if trims {
			o.Varies = spec.TrimmedLength
		}

		var file strings.Builder
		var want []string
		skipped := int64(0)
		for line := range 1 + random.IntN(200) {
			record, meanings := "D", []string{}
			for _, f := range fields {
				cell, meaning := f.draw()
				if meaning == "" || random.IntN(10) == 0 {
					cell, meaning = strings.Repeat(" ", f.width), readtest.Null
				}
				record, meanings = record+cell, append(meanings, meaning)
			}
			if trims {
				record = strings.TrimRight(record, " ")
			}
			switch last := len(fields) - 1; {
			case random.IntN(10) == 0:
				record, skipped = "H"+record[1:], skipped+1
			case lineEnd != "" && !fields[last].isString && meanings[last] != readtest.Null && random.IntN(20) == 0:
				record = record[:len(record)-1-random.IntN(fields[last].width-1)]
				want = append(want, fmt.Sprintf("%d! %s", line+1, record))
			default:
				want = append(want, fmt.Sprintf("%d: %s", line+1, strings.Join(meanings, "|")))
			}
			file.WriteString(record + lineEnd)
		}

		w := way{chunk: pick(random, 0, 100, 3000), threads: 1 + random.IntN(3), rowSet: pick(random, 0, 5, 70),
			slices: pick(random, 0, 0, 3), packed: random.IntN(4) == 0}
		got := w.read(t, o, encode(t, encoding, file.String()))
		for i, row := range got.Rows {
			got.Rows[i] = strings.NewReplacer("! "+tooShort, "!", "! "+shifted, "!", "! "+wrongLength, "!").
				Replace(row)
		}
		if !slices.Equal(got.Rows, want) || got.Skipped != skipped || got.Failure != "" {
			at := 0
			for at < min(len(want), len(got.Rows))-1 && got.Rows[at] == want[at] {
				at++
			}
			t.Fatalf("seed %d, %s in %s %s, %+v: %s; skipped %d of %d\ngot  %q\nwant %q\n%.300q", seed, list, encoding, units, w,
				got.Failure, got.Skipped, skipped, got.Rows[at:min(at+1, len(got.Rows))], want[at:min(at+1, len(want))], got.Descriptions)
		}
	}
}
