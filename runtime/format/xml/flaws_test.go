package xml

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/internal/readtest"
)

func TestMalformedRows(t *testing.T) {
	o := optionsOf("/a/r", "v")
	for row, words := range map[string]string{
		"<r><v>A & B</v></r>":                      "on line 3, an & starts no reference",
		"<r><v>1</v><x>&nbsp;</x></r>":             "&nbsp; is not declared",
		"<r><v>1 < 2</v></r>":                      "must be written &lt;",
		"<r><v>1</w></r>":                          "<v> is ended by </w>",
		"<r><v>1</r>":                              "<v> is ended by </r>",
		"<r><v>1</v>":                              "<r> has no end tag",
		"<r><v>1</v></r":                           "has no >",
		"<r><v>1</v></R>":                          "<r> is ended by </R>",
		"<r><v>\x01</v></r>":                       "U+0001",
		"<r><v>&#xD800;</v></r>":                   "is no character",
		"<r><v>]]></v></r>":                        "ends no CDATA",
		"<r x=1><v>1</v></r>":                      "not in quotes",
		"<r x=1/>":                                 "not in quotes",
		`<r x="1><v>1</v></r>`:                     "closing quote",
		`<r x="1" x="2"/>`:                         "is there twice",
		`<r x="&"/>`:                               "an & starts",
		"<r><p:v>1</p:v></r>":                      "prefix of p:v",
		"<r><v></w><!--</r>--><![CDATA[<r>]]></r>": "<v> is ended by </w>",
	} {
		const good = "<r><v>ok</v></r>\n"
		got := read(t, o, "<a>\n"+good+row+"\n"+good+row+"\n</a>")
		check(t, got, fmt.Sprintf("2: ok / 3! BAD_XML %s / 4: ok / 5! BAD_XML %[1]s", row), words)
		if got.Failure != "" {
			t.Error(row, got.Failure)
		}
	}
	deep := "<r>" + strings.Repeat("<v>", mostDepth) + strings.Repeat("</v>", mostDepth) + "</r>"
	check(t, read(t, o, "<a>"+deep+"<r><v>1</v></r></a>"), "1! TOO_DEEP "+deep+" / 1: 1")
}

func TestMalformedParents(t *testing.T) {
	o := optionsOf("/a/b/r", ".", "../n", "../@k")
	const good = "<b k='k'><r>1</r><n>n</n></b>"
	for parent, rows := range map[string]string{
		"<b><r>2</r><n>A & B</n></b>":    "1! BAD_XML <r>2</r>",
		"<b k='&'><r>2</r></b>":          "1! BAD_XML <r>2</r>",
		"<b><n/><r>2</r><n/></b>":        "1! REPEATED <r>2</r>",
		"<b><r>2</r><r>3<n>lost</n></b>": "1! BAD_XML <r>2</r> / 1! BAD_XML <r>3<n>lost</n>",
	} {
		check(t, read(t, o, "<a>"+good+parent+good+"</a>"), "1: 1|n|k / "+rows+" / 1: 1|n|k")
	}
	for rest, words := range map[string]string{
		"<b><x>&</x></b></a>":                 "F, line 1: the file is not well-formed XML: an & starts",
		"<b x='&'/></a>":                      "an & starts",
		"<b><r>2</r></c></a>":                 "<b> is ended by </c>",
		"<b><r><r>2</r><x></r></b></a>":       "<x> is ended by </r>",
		"</a><a/>":                            "a second root",
		"</a>x":                               "text outside",
		strings.Repeat("<x>", mostDepth):      "passes a limit: elements are nested",
		"<" + strings.Repeat("x", 1001) + ">": "valid name",
	} {
		check(t, read(t, o, "<a>"+good+rest), "1: 1|n|k", words)
	}
}

func TestCutShort(t *testing.T) {
	const text = `<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "é">]>` +
		`<a><r k="&e;"><![CDATA[x]]><!-- c --></r><r k='é'/></a>`
	o := optionsOf("/a/r", "@k")
	o.AllowEmpty = true
	for size := 1; size < len(text); size++ {
		got := readOnce(t, o, text[:size], nil)
		if !strings.Contains(got.Failure, "cut short") || len(got.Descriptions) > 0 {
			t.Errorf("%s: %v", text[:size], got)
		}
	}
}

func TestLongRecords(t *testing.T) {
	o, small := optionsOf("/a/r", "."), func(p *parser) { p.readSize, p.mostBytes = 16, 100 }
	long := strings.Repeat("x", 200)
	check(t, readOnce(t, o, "<a><r>1</r><r><v/>"+long+"</r></a>", small), "1: 1", "<r> is longer than")
	check(t, readOnce(t, o, "<a><r>1</r><x>"+long+"</x></a>", small), "1: 1", "a text or a tag is longer")
	got := readOnce(t, o, "<a><r>1"+strings.Repeat("<r>2</r>", 50)+"</a>", small)
	check(t, got, "1! BAD_XML <r>1"+strings.Repeat(" / 1: 2", 50))
}

func TestDoctype(t *testing.T) {
	o := optionsOf("/a/r", ".", "@k")
	with := func(declarations, rows string) string {
		return `<!DOCTYPE a SYSTEM "a.dtd" [` + declarations + `]><a>` + rows + `</a>`
	}
	const declarations = `<!ELEMENT a (r|x)*><!-- ]> ' --><!ENTITY co "A &amp; &b;>"><!ENTITY b 'B&#38;#60;'>` +
		`<!ENTITY b "later"><!ATTLIST r k NMTOKENS #FIXED "&b;" n (x|y) #IMPLIED><!ENTITY % p SYSTEM "p.dtd">%p;`
	check(t, read(t, o, with(declarations, `<r>&co;</r><r k="x  &co;"/>`)), "1: A & B<>|B< / 1: ∅|x A & B<>")

	external := fmt.Sprintf(`<!ENTITY x SYSTEM "%s">`, readtest.File(t, "other.txt", "from the other file"))
	check(t, read(t, o, with(external, `<r k="">&x;</r>`)), `1! BAD_XML <r k="">&x;</r>`, "those are never read")
	check(t, read(t, o, with(external, `&x;`)), "", "those are never read")
	check(t, read(t, o, with(`<!ENTITY x "<r/>">`, `&x;`)), "", "holds markup")
	check(t, read(t, o, with(`<!ENTITY % p "">%p;`, ``)), "", "parameter entity")
	check(t, read(t, o, with(`<!ENTITY x "&x;">`, `<r>&x;</r>`)), "", "passes a limit: entities are nested")

	laughs := `<!ENTITY e0 "">`
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf(`<!ENTITY e%d "%s">`, i, strings.Repeat(fmt.Sprintf("&e%d;", i-1), 10))
	}
	check(t, read(t, o, with(laughs, `<r k="&e11;"/>`)), "", "passes a limit: entities and default")
	wide := `<!ENTITY e "` + strings.Repeat("x", 10_000) + `">`
	check(t, read(t, o, with(wide, strings.Repeat("<x>&e;</x>", 200))), "", "passes a limit")
}

// parse returns the records of a document as text, and then how it ended.
func parse(t *testing.T, text string, readSize int) (rows []string, end string) {
	st := settings{options: optionsOf("/a/b/r", "v", "@k", "../@k", "../n", "../r[1]/v", "../../t//text()")}
	st.options.KeepEmptyParents = true
	var err error
	if st.paths, err = newPaths(st.options); err != nil {
		t.Fatal(err)
	}
	p := st.newParser("F", newScanner(strings.NewReader(text), readSize, st.paths.symbols))
	p.mostWaiting = math.MaxInt
	p.fill(math.MaxInt, math.MaxInt, func() bool { return false })
	for row := range p.out.starts {
		r := p.out.at(row)
		rows = append(rows, fmt.Sprintf("%q %q", st.paths.textsOf(r), r[:r.size()]))
	}
	return rows, fmt.Sprint(p.failure)
}

func compareReads(t *testing.T, text string, readSize uint8) {
	want, wantEnd := parse(t, text, len(text)+1)
	if got, end := parse(t, text, int(readSize)+1); !slices.Equal(got, want) || end != wantEnd {
		t.Fatalf("%q\nin pieces: %s, %s\nwhole: %s, %s", text, got, end, want, wantEnd)
	}
}

// FuzzParser wants the same records and the same failure however a document is read.
func FuzzParser(f *testing.F) {
	f.Add(`<a><b k="1"><r><v>1</v></r><r><v>2</w></r><r><n>x</n></b><b/></a>`, uint8(0))
	f.Add(`<!DOCTYPE a [<!ATTLIST r k CDATA "d">]><a><b><r x=1/><r><![CDATA[]]></r><n/></b><t>&#9;</t></a>`, uint8(7))
	f.Fuzz(compareReads)
}

func TestDamageStaysInItsRow(t *testing.T) {
	const before, row, after = "<a>\n <b k='1'>\n  <r><v>1</v></r>\n  ", `<r k="2"><v>2</v><w a='b'/></r>`,
		"\n  <r><v>3</v></r>\n  <n>n</n>\n </b>\n <b><r><v>4</v></r></b>\n</a>\n"
	r := rand.New(rand.NewPCG(2, 0))
	for range 1500 {
		text := before + "<r " + damage(r, row[len("<r "):]) + after
		compareReads(t, text, uint8(r.IntN(9)))
		compareReads(t, damage(r, damage(r, text)), uint8(r.IntN(9)))
		rows, end := parse(t, text, 64)
		if end != "<nil>" {
			continue
		}
		last := len(rows) - 1
		if last < 3 || !strings.HasPrefix(rows[0], `["1" "" "1" "n"`) ||
			!strings.HasPrefix(rows[last], `["4" "" "" ""`) ||
			!strings.HasPrefix(rows[last-1], `["3" "" "1" "n"`) {
			t.Fatalf("%q gives %s", text, rows)
		}
	}
}
