package xml

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

const invoices = `<?xml version="1.0"?>
<Invoices day="2024-01-05">
  <Invoice id="1">
    <Line n="1"><sku> pen </sku><price currency="EUR">1.20</price></Line>
    <Line n="2"><sku>ink</sku></Line>
    <Customer><Name>Ann</Name></Customer>
  </Invoice>
  <Invoice id="2"><Customer><Name>Bo</Name></Customer></Invoice>
  <Invoice id="3"><Line n="3"><sku/><price>x</price></Line></Invoice>
  <Invoice id="4"/>
</Invoices>`

func TestParents(t *testing.T) {
	o := optionsOf("/Invoices/Invoice/Line",
		"../../@day as date", "../@id as int", "../Customer/Name", "sku", "price as decimal(5,2)", "price/@currency")
	const reject = `9! NOT_DECIMAL <Line n="3"><sku/><price>x</price></Line>`
	got := read(t, o, invoices)
	check(t, got, "4: 2024-01-05|1|Ann|pen|1.20|EUR / 5: 2024-01-05|1|Ann|ink|∅|∅ / "+reject)
	if got.EmptyParents != 2 {
		t.Error(got.EmptyParents)
	}

	o = optionsOf("/Invoices/Invoice/Line", "/Invoices/Invoice/@id", "../Customer/Name", "@n")
	o.KeepEmptyParents = true
	got = read(t, o, invoices)
	check(t, got, "4: 1|Ann|1 / 5: 1|Ann|2 / 8: 2|Bo|∅ / 9: 3|∅|3 / 10: 4|∅|∅")
	if got.EmptyParents != 0 {
		t.Error(got.EmptyParents)
	}
	check(t, read(t, optionsOf("/Invoices", "@day", "Invoice[2]/@id"), invoices), "2: 2024-01-05|2")
	check(t, read(t, optionsOf("/Invoices/Invoice[@id='1']/Line/sku", "."), invoices), "4: pen / 5: ink")
}

func TestValues(t *testing.T) {
	const xsi = ` xmlns:i="http://www.w3.org/2001/XMLSchema-instance"`
	for _, c := range []struct{ column, row, want string }{
		{"v", "<v>a&amp;b&#233;&#x1F600;&lt;</v>", "a&bé😀<"},
		{"v", "<v>a<!-- <b> -->b<?p ?><![CDATA[<&amp;]]>c</v>", "ab<&amp;c"},
		{"v", "<v>a\r\nb\rc&#13;d</v>", "a\nb\nc\rd"},
		{"v/@a", "<v a='x\r\ny\tz&#10;\"'/>", "x y z\n\""},
		{"v", "<v></v>", ""},
		{"v", "<v" + xsi + " i:nil='true'/>", "∅"},
		{"v", "<v" + xsi + " i:nil='false'/>", ""},
		{"v/@xsi:type", "<v" + xsi + " i:type='T' type='U'/>", "T"},
		{"v/@type", "<v" + xsi + " i:type='T' type='U'/>", "U"},
		{"v/text()", "<v>a<b>x</b>c</v>", "ac"},
		{"v//text()", "<v>a<b>x</b>c</v>", "axc"},
		{"v", "<v>1<b>2</b></v>", "! NOT_TEXT"},
		{"v", "<v>1</v><v>1</v>", "! REPEATED"},
		{"p/v/@a", "<p><v a='1'/></p><p><v a='2'/></p>", "! REPEATED"},
		{"p/v[@s='a/b']", "<p><v s='x'>1</v></p><p><v s='a/b'>2</v></p>", "2"},
		{"v[@s][2]", "<v s=''>1</v><v>2</v><v s=''>3</v>", "3"},
		{"v[2][@s]", "<v s=''>1</v><v s=''>2</v>", "2"},
		{"v", "<r><v>1</v></r><v>2</v>", "2"},
	} {
		o := optionsOf("/a/r", c.column)
		o.KeepEmpty = true
		row, want := "<r>"+c.row+"</r>", "1: "+c.want
		if strings.HasPrefix(c.want, "!") {
			want = "1" + c.want + " " + row
		}
		check(t, read(t, o, "<a>"+row+"</a>"), want)
	}
}

func TestNamespaces(t *testing.T) {
	o := optionsOf("/feed/a:item", "a:link", "none:link", "id", "@a:k")
	o.Namespaces = []spec.Namespace{{Prefix: "a", Name: "urn:a"}, {Prefix: "none"}}
	for _, text := range []string{
		`<feed xmlns:a="urn:a"><item/><a:item a:k="4"><a:link>1</a:link><link>2</link><id>3</id></a:item></feed>`,
		`<feed xmlns="urn:a"><item xmlns:z="urn:a" z:k="4">` +
			`<link xmlns="">2</link><link>1</link><id>3</id></item></feed>`,
		`<a:feed xmlns:a="urn:b"><a:item/><a:item a:k="4" xmlns:a="urn:a"><a:link>1</a:link><link>2</link>` +
			`<a:id xmlns:a="urn:c">3</a:id></a:item><a:item/></a:feed>`,
	} {
		check(t, read(t, o, text), "1: 1|2|3|4")
	}
	check(t, read(t, o, `<feed><item xmlns="urn:b"/></feed>`), "", `/feed/item (in the namespace "urn:b")`)
}

func TestEncodings(t *testing.T) {
	o := optionsOf("/a/é", ".")
	declared := func(name, text string) string {
		return `<?xml version='1.0' encoding="` + name + `"?><a><é>` + text + `</é></a>`
	}
	must := func(text string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for _, text := range []string{
		"\uFEFF" + declared("ISO-8859-1", "€"),
		declared("utf-16", "€"),
		must(charmap.Windows1252.NewEncoder().String(declared("windows-1252", "€"))),
		must(charmap.ISO8859_15.NewEncoder().String(declared("ISO-8859-15", "€"))),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16", "€"))),
		must(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(declared("UTF-16", "€"))),
	} {
		check(t, read(t, o, text), "1: €")
	}
	check(t, read(t, o, declared("klingon", "x")), "", "the file is in klingon")
	check(t, read(t, o, declared("utf-8", "\xE9")), "1! BAD_ENCODING <é>\xE9</é>", "set encoding")
	o.Encoding = "euc-jp"
	check(t, read(t, o, must(japanese.EUCJP.NewEncoder().String(declared("utf-8", "表")))), "1: 表")
}

func TestMissingPaths(t *testing.T) {
	o := optionsOf("/Invoices/Line", "sku")
	check(t, read(t, o, invoices), "", "nothing matches /Invoices/Line; the file has /Invoices/Invoice/Line, ")
	check(t, read(t, o, "<Invoices/>"), "", "the file has no /Invoices/Line", "allow_empty: true")
	check(t, read(t, o, " \n"), "", "the file is empty")
	o.AllowEmpty = true
	check(t, read(t, o, "<Invoices/>"), "")
	check(t, read(t, o, ""), "")
	check(t, read(t, o, "<?xml version='1.0'?>"), "", "cut short")
	check(t, read(t, o, "<Error><Code/></Error>"), "",
		"F: nothing matches /Invoices/Line; the file has /Error, /Error/Code")
	if got := read(t, optionsOf("/Invoices/Invoice/Line", "Sku"), invoices); got.Rows != nil ||
		!strings.Contains(got.Failure, `"@n", "sku", "price/@currency", "price", "../@id", "../../@day"`) {
		t.Error(got)
	}
}

// readOnce is for an outcome that names its file in a warning, or for a document that is large.
func readOnce(t *testing.T, o spec.ReadXML, text string, tune func(*parser)) readtest.Outcome {
	o.Paths = []string{readtest.File(t, "f.xml", text)}
	return readtest.Read(engine.Config{Threads: 2, TempDir: t.TempDir()}, o.Fields, opener(o, tune))
}

func TestWarnings(t *testing.T) {
	o := optionsOf("/Invoices/Line", "sku")
	o.AllowEmpty = true
	check(t, readOnce(t, o, invoices, nil), "", "the file has /Invoices/Invoice/Line", "correct rows")

	o = optionsOf("/Invoices/Invoice/Line", "@n", "skew", "price/@unit")
	o.Fields[2].Optional = true
	const rows = "4: 1|∅|∅ / 5: 2|∅|∅ / 9: 3|∅|∅"
	check(t, read(t, o, invoices), rows, `no row has "skew", so`, `"sku"`)
	o.OtherColumns = spec.WarnOfOthers
	check(t, read(t, o, invoices), rows, `no field reads "price/@currency", "sku"`)
	o.OtherColumns = spec.FailOnOthers
	check(t, read(t, o, invoices), "", `F, line 4: no field reads "sku", "price/@currency"`)
}

func TestLargeParent(t *testing.T) {
	var rows strings.Builder
	var want []string
	for i := range 500 {
		fmt.Fprintf(&rows, "<r>%d</r>", i)
		want = append(want, fmt.Sprintf("1: %d|p|top", i))
	}
	o, small := optionsOf("/a/b/r", ".", "../p", "../../top"), func(p *parser) { p.mostWaiting = 1000 }
	const p, top = "<p>p</p>", "<top>top</top>"
	for _, layout := range []string{
		"<b>%s" + p + "</b>" + top, top + "<b>%s" + p + "</b>", top + "<b>" + p + "%s</b>",
	} {
		check(t, readOnce(t, o, "<a>"+fmt.Sprintf(layout, &rows)+"</a>", small), strings.Join(want, " / "))
	}
	// A late repeat fails at the same place however the file is read, and the message's remedy works.
	repeats := "<a>" + top + "<b>" + p + rows.String() + "</b>" + top + "</a>"
	for _, readSize := range []int{1, 37, usualRead} {
		got := readOnce(t, o, repeats, func(p *parser) { p.mostWaiting, p.readSize = 1000, readSize })
		check(t, got, strings.Join(want, " / "), "../../top repeats here")
	}
	check(t, readOnce(t, optionsOf("/a/b/r", ".", "../p", "../../top[1]"), repeats, small), strings.Join(want, " / "))
}

func TestShards(t *testing.T) {
	o := optionsOf("/Invoices/Invoice/Line", "../@id", "sku", "skew")
	first := readtest.File(t, "0.xml", invoices)
	o.Paths = []string{first}
	for i := range 6 {
		o.Paths = append(o.Paths, filepath.ToSlash(readtest.File(t, "f.xml", strings.Repeat("\n", i*300)+invoices)))
	}
	want := readtest.Read(engine.Config{Threads: 1}, o.Fields, opener(o, nil))
	if len(want.Rows) != 21 || want.EmptyParents != 14 {
		t.Fatal(want)
	}
	for _, slices := range []int{1, 3, 20} {
		got := readtest.ReadSlices(engine.Config{Threads: 4}, slices, o.Fields, opener(o, nil))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(slices, diff)
		}
	}
}
