package load

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

func TestNilNodeGivesZeroValues(t *testing.T) {
	for method, call := range reflect.ValueOf((*Node)(nil)).Methods() {
		var args []reflect.Value
		for in := range call.Type().Ins() {
			args = append(args, reflect.Zero(in))
		}
		if call.Type().IsVariadic() {
			args = args[:len(args)-1]
		}
		if results := call.Call(args); len(results) > 0 && !results[0].IsZero() {
			t.Errorf("%s is not zero", method.Name)
		}
	}
}

func TestEntriesAndItems(t *testing.T) {
	n := mustRead(t, "a.yaml", "fields:\n  - b: 1\n  - a: 010\nby: x\nnone:")
	entries := n.Get("fields").Entries()
	if len(entries) != 2 || entries[1].Key != "a" || entries[1].Pos.String() != "a.yaml:3:5" || entries[1].Value.Int() != 10 {
		t.Errorf("entries: %+v", entries)
	}
	if got := n.Get("by").Texts(); !slices.Equal(got, []string{"x"}) {
		t.Errorf("a lone scalar: %q", got)
	}
	if got := n.Get("none").Items(); got != nil {
		t.Errorf("a null: %v", got)
	}
}

// marked returns the source from the place of the first Z in the key v.
func marked(n *Node) string {
	v := n.Get("v")
	pos := v.PosAt(strings.Index(v.Text(), "Z"))
	return string([]rune(strings.Split(string(pos.Source.Text), "\n")[pos.Line-1])[pos.Column-1:])
}

func TestPosAt(t *testing.T) {
	for name, texts := range map[string][]string{
		"a.yaml": {
			"v: é + Z",
			"v: a +\r\n   b +\r\n\r\n   Z",
			"v: 'it''s Z'",
			`v: "\"\u00e9\x41\t\\ Z"`,
			"v: \"a\\\n   b \\\n  \\ Z\"",
			"v: | # note\n  a\n    b Z\n",
			"v: >-\n  a\n  b\n\n  Z\n",
			"a: &x !!str 'b Z'\nv: *x",
		},
		"a.cue": {
			`v: "é\"\u00e9 Z"`,
			`v: #"\d"\#t Z"#`,
			"v: \"\"\"\n\ta\n\t  b Z\n\t\"\"\"",
			`_a: "b Z", v: _a`,
			`v: string, v: "b Z", v: !=""`,
			`#D: {v: *"b Z" | string}, #D`,
		},
	} {
		for _, text := range texts {
			if got := marked(mustRead(t, name, text)); !strings.HasPrefix(got, "Z") {
				t.Errorf("%s: placed at %q", text, got)
			}
		}
	}
	if got := marked(mustRead(t, "a.cue", `_a: "b", v: "\(_a) Z"`)); got != `"\(_a) Z"` {
		t.Errorf("computed text: placed at %q", got)
	}
}

func TestPosAtInEveryStyle(t *testing.T) {
	words := rapid.StringOf(rapid.RuneFrom([]rune("ab é日\"'\\#:\n\t")))
	styles := rapid.SampledFrom([]yaml.Style{0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle})
	rapid.Check(t, func(r *rapid.T) {
		value := "a" + words.Draw(r, "before") + "Z" + words.Draw(r, "after")
		text, err := yaml.Marshal(map[string]*yaml.Node{"v": {Kind: yaml.ScalarNode, Value: value, Style: styles.Draw(r, "style")}})
		if err != nil {
			r.Fatal(err)
		}
		for name, text := range map[string]string{"a.yaml": string(text), "a.cue": "v: " + strconv.Quote(value)} {
			if got := marked(mustRead(t, name, text)); !strings.HasPrefix(got, "Z") {
				r.Fatalf("%s: placed at %q", text, got)
			}
		}
	})
}
