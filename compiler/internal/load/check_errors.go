package load

import (
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
)

// reportUnknown reports the i-th key of a map, and returns the key that was probably meant.
func (c checker) reportUnknown(n *Node, i int, f *form, missing []string, s subject) (meant string) {
	e := n.entries[i]
	d := c.errorf(e.Pos, diag.UnknownKey, "unknown key %s in %s", quote(e.Key), s)
	if c.errors > maxErrors {
		return ""
	}
	if fix, instead := f.adviseWorkflow(e.Key); fix != "" {
		d.Fixf("%s", fix)
		return instead
	}
	names := f.keyNames()
	meant, advice := f.nearestKey(e.Key)
	if required, ok := diag.Nearest(e.Key, missing); ok && advice == "" {
		meant = required
	}
	near := meant != ""
	bare := e.Value.IsNull() && e.Value.inFlow
	name, value, joined := strings.Cut(e.Key, ":")
	switch {
	case e.Key == "unsupported":
		d.Message = "sluice import could not convert this: " + e.Value.Text()
		d.Fixf("write what it did by hand, and remove this key")
		return ""
	case bare && joined && f.key(name) != nil:
		d.Fixf("put a space after the colon: %s: %s", name, value)
		return name
	case slices.Contains([]string{"on_error", "copies", "partition", "expect"}, e.Key) && !near:
		d.Fixf("it is a key of a step: indent it as far as the step's name")
		return ""
	case advice != "" && f.ownerOf(e.Key, n) == "":
		d.Fixf("%s", advice)
	case near && advice == "":
		d.Fixf("did you mean %q?", meant)
	case bare && i > 0 && n.entries[i-1].Value.IsScalar() && !n.entries[i-1].Value.Quoted():
		d.Fixf("inside {...} a comma ends a value; %s", quoteFix(n.entries[i-1].Value.text+", "+e.Key))
	case len(names) == 0:
		d.Fixf("remove it: %s takes no keys", s)
	default:
		d.OneOf(names)
		if owner := f.ownerOf(e.Key, n); owner != "" {
			d.Fixf("it is a key of %q: move it under that", owner)
		}
	}
	return meant
}

// ownerOf returns the key of n whose own map takes a name, as when a line is indented too little.
func (f *form) ownerOf(name string, n *Node) string {
	takesName := func(f *form) bool { return f.key(name) != nil }
	for _, k := range f.keys {
		if n.Has(k.name) && slices.ContainsFunc(k.rule.alternatives(), takesName) {
			return k.name
		}
	}
	return ""
}

func (c checker) reportMissing(k *key, s subject) {
	fix := "add " + quote(k.name) + ": " + k.rule.words()
	if doc, _, _ := strings.Cut(k.doc(), "\n\n"); doc != "" {
		fix = "add " + quote(k.name) + ": " + doc
	}
	c.errorf(s.pos, diag.MissingKey, "%s needs the key %q", s, k.name).Fixf("%s", fix)
}

// reportValue reports a node that fits no form of its rule.
func (c checker) reportValue(n *Node, r *rule, s subject) {
	forms := r.alternatives()
	if n.IsNull() && n.text == "" && len(forms) == 1 && forms[0].kind == cue.StructKind {
		for _, name := range forms[0].missing(n) {
			c.reportMissing(forms[0].key(name), s)
		}
		return
	}
	d := c.errorf(n.pos, diag.BadValue, "%s must be %s, but is %s", s, r.words(), n.describe())
	if c.errors <= maxErrors {
		d.Fixf("%s", fixFor(n, r))
	}
}

// oldTruthValues are those of YAML 1.1.
var oldTruthValues = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

// fixFor guesses what the author of a refused value meant.
func fixFor(n *Node, r *rule) string {
	forms := r.alternatives()
	accepts := func(text string, quoted bool) bool {
		return slices.ContainsFunc(forms, func(f *form) bool { return f.admitsScalar(text, quoted) })
	}
	written := string(leadingValue(n.source(), n.inFlow))
	truth, isTruth := oldTruthValues[strings.ToLower(n.text)]
	// A slip seldom hits the first letter, and another word may mean something else: insert is not upsert.
	near, ok := diag.Nearest(n.Text(), r.choices())
	if ok && n.text != "" && strings.HasPrefix(strings.ToLower(near), strings.ToLower(n.text[:1])) {
		return "did you mean " + quote(near) + "?"
	}
	switch {
	case n.Quoted() && accepts(n.text, false):
		return "remove the quotes"
	case isTruth && accepts(truth, false):
		return "write " + truth
	case n.IsNull() && n.text != "" && accepts(n.text, true):
		return "YAML reads this as no value; " + quoteFix(n.text)
	case n.IsNull():
		return "give it a value, or remove it"
	case n.isYAMLFlow() && accepts(written, true):
		return "write one value; or if the brackets are part of it, " + quoteFix(written)
	}
	for _, f := range forms {
		switch {
		case f.kind == cue.ListKind && f.item(0) != nil && choose(n, f.item(0).alternatives()) != nil:
			if n.IsScalar() {
				return "write a list: [" + n.flow() + "]"
			}
			return "write a list: in YAML, start each item with a dash"
		case f.kind == cue.StructKind && len(f.keys) > 0 && len(forms) == 1:
			return "write it as " + f.example(n)
		}
	}
	return "write " + r.words()
}

// example writes a map with its required keys, and puts a scalar that stood for the whole map where it belongs.
func (f *form) example(n *Node) string {
	keys := lists.Filter(f.keys, (*key).required)
	if len(keys) == 0 {
		return "{" + f.keys[0].name + ": ...}"
	}
	var parts []string
	for _, k := range keys {
		value := "..."
		isMain := len(keys) == 1 || k.name == "path" || k.name == "table"
		if n.IsScalar() && isMain && choose(n, k.rule.alternatives()) != nil {
			value = n.flow()
			if strings.ContainsAny(n.text, ",[]{}") {
				value = strconv.Quote(n.text)
			}
		}
		parts = append(parts, k.name+": "+value)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// isYAMLFlow reports whether a node is a {...} or [...] of YAML's that holds something.
func (n *Node) isYAMLFlow() bool {
	if len(n.items) > 0 {
		return n.items[0].inFlow
	}
	return len(n.entries) > 0 && n.entries[0].Value.inFlow
}

// adviseWorkflow says what a workflow, an action or a call has in place of a key that belongs to pipelines or to
// other tools. The fix is empty if it has nothing to say, and meant is the key of this map that was probably meant.
func (f *form) adviseWorkflow(name string) (fix, meant string) {
	isWorkflow, isAction, isCall := f.key("actions") != nil, f.key("wait_for") != nil, f.key("for_each") != nil
	retries := slices.Contains([]string{"retry", "retries", "max_retries", "attempts"}, name)
	switch {
	case !isWorkflow && !isAction && !isCall:
	case name == "steps" && isWorkflow:
		return `write "actions"; steps belong in a pipeline, which an action runs as "pipeline: FILE"`, "actions"
	case name == "steps":
		return `put the steps in a pipeline of their own, and run it as "pipeline: FILE"`, ""
	case name == "on_error" && isCall:
		return `write "on_failure: ACTION" beside the action's name`, ""
	case name == "on_error":
		return `write "on_failure: ACTION"; on_error is for the bad rows of a pipeline`, "on_failure"
	case retries && isAction:
		return `write "retry: 3", or "retry: {times: 3, delay: 1m}"`, "retry"
	case retries:
		return `write "retry: 3" beside the name of each action that is to be tried again`, ""
	}
	return "", ""
}
