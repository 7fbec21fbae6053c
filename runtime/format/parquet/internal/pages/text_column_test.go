package pages

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// drawTexts returns a row group of one column whose parts leave out some rows of their strips, and its values.
func drawTexts(random *rand.Rand) (group []byte, rows int, texts []string) {
	pool := make([]string, 1+random.IntN(1<<random.IntN(10)))
	for i := range pool {
		text := make([]byte, random.IntN(1+random.IntN(50)))
		for k := range text {
			text[k] = "\x00\x00\x00a\xFF"[random.IntN(5)]
		}
		pool[i] = string(text)
	}
	for range 1 + random.IntN(20) {
		columns := []format.Column{{Kind: format.String, Nulls: random.Uint64() & random.Uint64()}}
		for at := range format.BatchRows {
			columns[0].Texts[at] = pool[random.IntN(len(pool))]
		}
		first := random.IntN(8)
		strip, count := AppendStrip(nil, columns, first, format.BatchRows), format.BatchRows-first
		from, to := random.IntN(3), count-random.IntN(3)
		group, rows = AppendPart(group, strip, from, to), rows+to-from
		for at := first + from; at < first+to; at++ {
			if !columns[0].Null(at) {
				texts = append(texts, columns[0].Texts[at])
			}
		}
	}
	return group, rows, texts
}

func plainOf(texts []string) (page []byte) {
	for _, text := range texts {
		page = append(binary.LittleEndian.AppendUint32(page, uint32(len(text))), text...)
	}
	return page
}

func TestTextColumnsGiveTheirValuesAndExtremes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		group, rows, texts := drawTexts(random)
		var v vectors
		var g Group
		g.Open(NewSchema(make([]spec.Field, 1), ""), group, rows)
		c, want := v.takeTexts(&g, 0), texts
		var d dictionary
		page, entries := c.appendDistinct(nil, &d)
		if entries > 0 {
			want = nil
			for i, text := range texts {
				if !slices.Contains(want, text) {
					want = append(want, text)
				}
				if int(d.codes[i]) != slices.Index(want, text) {
					t.Fatalf("%q has the code %d among %q", text, d.codes[i], want)
				}
			}
		}
		for from := 0; entries == 0 && from < rows; {
			taken := c.fit(&v.present, from, 1+random.IntN(rows-from))
			page, from = c.appendNext(page, v.present.Count(from, from+taken)), from+taken
		}
		least, most := c.bounds()
		if !bytes.Equal(page, plainOf(want)) || string(least) != slices.Min(texts) || string(most) != slices.Max(texts) {
			t.Fatalf("%q gave %q, from %q to %q", texts, page, least, most)
		}
	}
}
