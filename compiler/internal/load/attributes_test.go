package load

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// eachKey visits every key of pipelines and workflows. Inherited says that a key above it has @password(inside).
func eachKey(visit func(path string, k *key, inherited bool)) {
	var walk func(path string, r *rule, inherited bool)
	walk = func(path string, r *rule, inherited bool) {
		if r == nil {
			return
		}
		inherited = inherited || r.attributes()["password"].Has("inside")
		for _, f := range r.alternatives() {
			for _, k := range f.keys {
				visit(path+"."+k.name, k, inherited)
				walk(path+"."+k.name, k.rule, inherited)
			}
			walk(path, f.item(0), inherited)
		}
	}
	walk("#Pipeline", NewSchema().rule("#Pipeline"), false)
	walk("#Workflow", NewSchema().rule("#Workflow"), false)
}

func TestAttributesAreDocumented(t *testing.T) {
	readme, err := os.ReadFile("../../../schema/README.md")
	if err != nil {
		t.Fatal(err)
	}
	eachKey(func(path string, k *key, _ bool) {
		for name, attribute := range k.rule.attributes() {
			for argument := range attribute {
				if use := "@" + name + "(" + argument + ")"; !strings.Contains(string(readme), use) {
					t.Errorf("%s has %s, which schema/README.md does not list", path, use)
				}
			}
		}
		meaning := k.rule.attributes()["diff"]
		if !slices.Contains([]string{"", "destinations", "routing", "settings", "tightened"}, meaning["topic"]) {
			t.Errorf("%s: there is no topic %q", path, meaning["topic"])
		}
		levels := strings.Fields(strings.ReplaceAll(meaning["levels"], "<", " "))
		slices.Sort(levels)
		if choices := slices.Sorted(slices.Values(k.rule.choices())); len(levels) > 0 && !slices.Equal(levels, choices) {
			t.Errorf("%s: the levels are %q, but the choices are %q", path, levels, choices)
		}
	})
}

func TestKeysThatNeedAMeaningHaveOne(t *testing.T) {
	var (
		judgesRows = regexp.MustCompile(`^(min|max|allow|on)(_|$)|^(ignore_errors|required|optional|threshold)$`)
		isCode     = regexp.MustCompile(`^(An?|The) (expression|condition)\b|name: expression`)
		namesStep  = regexp.MustCompile(`^The (\w+ )?(steps?|actions?) (or|that|whose)\b`)
		isAddress  = regexp.MustCompile(`^(path|url|server|password|token|headers)$`)
	)
	eachKey(func(path string, k *key, inherited bool) {
		attributes := k.rule.attributes()
		if isAddress.MatchString(k.name) && attributes["password"] == nil && !inherited &&
			!strings.Contains(path, ".connections.") { // those have checks of their own
			t.Errorf("%s could hold a password, and needs @password", path)
		}
		if strings.Contains(path, ".on_error.columns.") { // these are names of columns
			return
		}
		meaning := attributes["diff"]
		need := func(needed bool, words ...string) {
			if needed && !slices.ContainsFunc(append(words, "text", "ignore"), meaning.Has) {
				t.Errorf("%s needs @diff with one of %q, or else @diff(text)", path, words)
			}
		}
		need(judgesRows.MatchString(k.name) || slices.Contains(k.rule.choices(), "fail"), "demand", "ceiling", "permit", "topic")
		need(isCode.MatchString(k.doc()), "expression")
		need(namesStep.MatchString(k.doc()) || k.name == "source" || k.name == "else", "steps")

		forms := k.rule.alternatives()
		hasKeys := slices.ContainsFunc(forms, func(f *form) bool { return len(f.keys) > 0 })
		hasLoneValue := slices.ContainsFunc(forms, func(f *form) bool { return f.kind != cue.StructKind })
		if hasKeys && hasLoneValue && k.rule.shortKey() == nil && !meaning.Has("set") && !meaning.Has("list") {
			t.Errorf("%s is a value or a map, so one of the map's keys needs @short", path)
		}
	})
	for _, kind := range NewSchema().Keys("#ActionKinds") {
		attributes := NewSchema().rule("#ActionKinds." + kind).attributes()
		if !attributes["test"].Has("runs") && !attributes["diff"].Has("topic") {
			t.Errorf("the action %s needs @test(runs) if it is harmless, and else @diff(topic=destinations)", kind)
		}
	}
}

// A key means what the schema says of its place, and a field that is merely named like it means nothing.
func TestOneLineGoesByPlace(t *testing.T) {
	for text, wantError := range map[string]bool{
		"write_csv:\n  path: |\n    out.csv\n":                  true,
		"read_csv:\n  fields: {}\n  path:\n  - |\n    in.csv\n": true,
		"compute:\n  path: |\n    lower(name)\n":                false,
	} {
		var diags diag.List
		NewSchema().Check(mustRead(t, "a.yaml", text), "#Kinds", &diags)
		if diags.HasErrors() != wantError {
			t.Errorf("%s\ngot: %s", text, render(t, &diags))
		}
	}
}
