package draft

import (
	"strings"
	"testing"
)

func TestXML(t *testing.T) {
	for content, want := range map[string][]string{
		`<a><i id="1"><l><v u="kg">1.5</v></l><l><v>2</v></l><c><n>Ann</n></c></i><i id="2"/></a>`: {
			"rows: /a/i/l  # CHECK: the rows could also be", "keep_empty_parents: true  # CHECK", "v: decimal(18,1)",
			`v_u: {type: string, column: "v/@u"}`, `i_id: {type: int, column: "../@id"}`,
			"c_n: {type: string, column: ../c/n}",
		},
		`<a><p><Id>1</Id><t>x</t><t>y</t><t>z</t></p><p><Id>2</Id><d>a <b>b</b></d></p></a>`: {
			"rows: /a/p\n", "id: {type: int, column: Id}", "# CHECK: /a/p/t repeats", "t[1]", "d//text()",
			"# CHECK: /a/p/d has elements amid its text",
		},
		`<rss xmlns:m="urn:m"><i><link>a</link><m:link m:to="b"/></i><i/></rss>`: {
			`namespaces: {default: "", m: "urn:m"}`, "default:link", "m:link/@m:to",
		},
		`<list><n>1</n><n>2</n></list>`:           {"rows: /list/n\n", `{type: int, column: `},
		`<all><one><k>1</k></one></all>`:          {"rows: /all/one  # CHECK: no record repeats", "k: int"},
		`<a><r k="1"/><r k="2"/><r k="3"><x></r>`: {"rows: /a/r", "so it may have more", "cut short"},
	} {
		got, err := drafted(t, "feed.xml", content)
		for _, part := range want {
			if err != nil || !strings.Contains(got, part) {
				t.Errorf("%s: %q is not in\n%s\n%v", content, part, got, err)
			}
		}
	}
	got, err := drafted(t, "feed.dat", `<?xml version="1.0"?><a><r k="1"/><r k="2"/></a>`)
	if !strings.Contains(got, "/a/r") {
		t.Error(got, err)
	}
}
