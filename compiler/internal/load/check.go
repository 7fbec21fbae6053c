package load

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/lists"
)

// A checker walks a tree and the schema side by side. It checks the structure
// itself, so that every mistake is found and has a position, and leaves only the scalars to CUE.
type checker struct{ *reporter }

// A subject is how messages refer to a node.
type subject struct {
	key     string // empty for the root
	pos     diag.Pos
	isItem  bool // the node is in the key's list
	oneLine bool // the key has @one_line
}

func (s subject) String() string {
	switch {
	case s.key == "":
		return "the definition"
	case s.isItem:
		return "an item of " + quote(s.key)
	}
	return quote(s.key)
}

func (c checker) check(n *Node, r *rule, s subject) {
	if n.invalid {
		return
	}
	n.attrs = r.attributes()
	if n.IsScalar() || n.IsList() {
		n.short = r.shortKey()
	}
	s.oneLine = s.oneLine || n.Attribute("one_line") != nil
	f := choose(n, r.alternatives())
	switch {
	case f == nil:
		c.reportValue(n, r, s)
		n.refuse()
	case f.kind == cue.ListKind:
		c.list(n, f, s)
	case f.kind == cue.StructKind:
		n.Kind = Map
		c.mapping(n, f, s)
	case f.kind == cue.TopKind:
		c.refuseLoneKeys(n)
	case n.style == blockScalar && strings.HasSuffix(n.text, "\n") && s.oneLine:
		c.refuse(n, n.pos, "a value after | or > keeps its last line end, which would be part of %s", s).
			Fixf("write |- or >-")
	}
}

// choose returns the form that a node has the shape of, or nil. Of several
// lists or maps it takes the one that the node is closest to.
func choose(n *Node, forms []*form) *form {
	var best *form
	for _, f := range forms {
		if f.fits(n) && (best == nil || f.countMistakes(n) < best.countMistakes(n)) {
			best = f
		}
	}
	return best
}

func (f *form) fits(n *Node) bool {
	if f.kind == cue.TopKind {
		return true
	}
	switch n.Kind {
	case Scalar:
		return f.admitsScalar(n.text, n.Quoted())
	case List:
		return f.kind == cue.ListKind
	case Map:
		return f.kind == cue.StructKind
	default:
		isEmptyMap := f.kind == cue.StructKind && n.text == "" && !slices.ContainsFunc(f.keys, (*key).required)
		return f.kind&cue.NullKind != 0 || isEmptyMap
	}
}

// countMistakes counts the mistakes that a form would find in a node's children,
// going by their names and shapes.
func (f *form) countMistakes(n *Node) int {
	count := 0
	wrong := func(child *Node, r *rule) bool { return r == nil || choose(child, r.alternatives()) == nil }
	switch f.kind {
	case cue.ListKind:
		for i, item := range n.items {
			if wrong(item, f.item(i)) {
				count++
			}
		}
	case cue.StructKind:
		if n.IsNull() {
			count++ // an alternative that allows null is the better reading
		}
		for _, e := range n.entries {
			if wrong(e.Value, f.entry(e.Key)) {
				count++
			}
		}
		count += len(f.missing(n))
	}
	return count
}

// entry returns the rule for the value of a key, or nil if the key is unknown.
func (f *form) entry(name string) *rule {
	if k := f.key(name); k != nil {
		return k.rule
	}
	return f.others
}

// missing returns the names of the required keys that a map lacks.
func (f *form) missing(n *Node) []string {
	var names []string
	for _, k := range f.keys {
		if k.required() && n.entry(k.name).Value == nil {
			names = append(names, k.name)
		}
	}
	return names
}

var (
	decimalNumber = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
	truthValues   = map[string]bool{
		"true": true, "True": true, "TRUE": true, "false": false, "False": false, "FALSE": false,
	}
)

// admitsScalar reports whether any reading of a scalar unifies with the form.
// Every scalar can be read as text; only one without quotes as anything else.
func (f *form) admitsScalar(text string, quoted bool) bool {
	if f.kind&cue.StringKind != 0 && f.admits(text) {
		return true
	}
	if quoted {
		return false
	}
	if truth, ok := truthValues[text]; ok {
		return f.kind&cue.BoolKind != 0 && f.admits(truth)
	}
	if i, err := strconv.Atoi(text); err == nil && f.kind&cue.IntKind != 0 {
		return f.admits(i)
	}
	x, err := strconv.ParseFloat(text, 64)
	return err == nil && f.kind&cue.FloatKind != 0 && decimalNumber.MatchString(text) && f.admits(x)
}

func (c checker) list(n *Node, f *form, s subject) {
	if len(n.items) < len(f.first) {
		c.errorf(n.pos, diag.BadValue, "%s must have at least %s", s, countItems(len(f.first))).
			Fixf("add %s", f.first[len(n.items)].words())
		n.refuse()
	}
	for i, item := range n.items {
		if r := f.item(i); r != nil {
			c.check(item, r, subject{s.key, item.pos, true, s.oneLine})
		} else {
			c.errorf(item.pos, diag.BadValue, "%s must have at most %s", s, countItems(len(f.first))).
				Fixf("remove this one")
			item.refuse()
		}
		n.broken = n.broken || item.broken
	}
}

func (c checker) mapping(n *Node, f *form, s subject) {
	missing := f.missing(n)
	for i, e := range n.entries {
		if r := f.entry(e.Key); r != nil {
			if decimalNumber.MatchString(e.Key) { // as in {limit: 1,000}
				c.refuseLoneKey(n, i)
			}
			c.check(e.Value, r, subject{key: e.Key, pos: e.Pos})
		} else {
			meant := c.reportUnknown(n, i, f, missing, s)
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == meant })
			e.Value.refuse()
		}
		n.broken = n.broken || e.Value.broken
	}
	for _, name := range missing {
		c.reportMissing(f.key(name), s)
		n.broken = true
	}
	for _, k := range f.keys {
		switch fallback, written := k.defaultValue(), n.entry(k.name).Value; {
		case fallback == nil:
		case written == nil:
			placed := fallback.placedAt(n.pos)
			placed.attrs = k.rule.attributes()
			n.entries = append(n.entries, Entry{k.name, n.pos, placed})
		default:
			written.usual = written.IsScalar() && fallback.IsScalar() && written.text == fallback.text
		}
	}
}

// placedAt returns a copy of a default, positioned at the map that it completes.
func (n *Node) placedAt(pos diag.Pos) *Node {
	placed := &Node{Kind: n.Kind, pos: pos, text: n.text, style: n.style, defaulted: true}
	placed.items = lists.Map(n.items, func(item *Node) *Node { return item.placedAt(pos) })
	placed.entries = lists.Map(n.entries, func(e Entry) Entry { return Entry{e.Key, pos, e.Value.placedAt(pos)} })
	return placed
}
