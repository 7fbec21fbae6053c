package xml

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/format/xml/xpath"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
)

// tree is an element of a document that is held whole, on which paths are followed in the plainest way.
type tree struct {
	name, k, text string
	children      []*tree
}

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func drawTree(r *rand.Rand, name string, depth int) *tree {
	e := &tree{name: name, k: pick(r, "", "1", "2"), text: fmt.Sprint("t", r.IntN(1000))}
	for range r.IntN(2*depth + 1) {
		e.children = append(e.children, drawTree(r, pick(r, "a", "a", "b", "c"), depth-1))
	}
	return e
}

func (e *tree) write(r *rand.Rand, to *strings.Builder) {
	prefix := pick(r, "", "", "p:")
	fmt.Fprintf(to, "<%s%s xmlns:p='%s'", prefix, e.name, pick(r, "u", "v"))
	if e.k != "" {
		fmt.Fprintf(to, pick(r, ` k="%s"`, ` k = '&#x3%s;' `), e.k)
	}
	fmt.Fprintf(to, pick(r, ">%s", "><![CDATA[%s]]>", "><!-- <a> -->%s"), e.text)
	for _, child := range e.children {
		child.write(r, to)
	}
	fmt.Fprintf(to, "</%s%s>", prefix, e.name)
}

func (e *tree) follow(steps []xpath.Step) (found []*tree) {
	if len(steps) == 0 {
		return []*tree{e}
	}
	next := slices.DeleteFunc(slices.Clone(e.children), func(c *tree) bool { return c.name != steps[0].Local })
	for _, test := range steps[0].Tests {
		if test.Position != 0 {
			next = next[min(test.Position-1, len(next)):min(test.Position, len(next))]
		} else {
			fails := func(c *tree) bool { return c.k == "" || test.Value != nil && c.k != *test.Value }
			next = slices.DeleteFunc(next, fails)
		}
	}
	for _, child := range next {
		found = append(found, child.follow(steps[1:])...)
	}
	return found
}

func (e *tree) allText() string {
	text := e.text
	for _, child := range e.children {
		text += child.allText()
	}
	return text
}

// rowOf takes an element and its ancestors.
func rowOf(line []*tree, columns []xpath.Column) string {
	var texts []string
	for _, c := range columns {
		var found []*tree
		if c.Level < len(line) {
			found = line[c.Level].follow(c.Steps)
		}
		found = slices.DeleteFunc(found, func(e *tree) bool { return c.Part == xpath.Attribute && e.k == "" })
		switch {
		case len(found) > 1, len(found) == 1 && c.Part == xpath.Value && found[0].children != nil:
			return "rejected"
		case len(found) == 0:
			texts = append(texts, readtest.Null)
		case c.Part == xpath.Attribute:
			texts = append(texts, found[0].k)
		case c.Part == xpath.AllText:
			texts = append(texts, found[0].allText())
		default:
			texts = append(texts, found[0].text)
		}
	}
	return "1: " + strings.Join(texts, "|")
}

func TestAgainstTree(t *testing.T) {
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 0))
		root := drawTree(r, "a", 4)
		var text strings.Builder
		root.write(r, &text)
		step := func() string {
			return pick(r, "a", "a", "b") + pick(r, "", "", "[1]", "[1]", "[2]", "[@k]", "[@k='1']", "[@k='2'][1]")
		}
		rows, depth := "/a", r.IntN(4)
		for range depth {
			rows += "/" + cmp.Or(pick(r, "a", ""), step())
		}
		columns := []string{"text()"}
		for range 1 + r.IntN(3) {
			column := "./" + strings.Repeat("../", r.IntN(depth+1))
			for range r.IntN(3) {
				column += step() + "/"
			}
			columns = append(columns, strings.TrimSuffix(column+pick(r, "", "@k", "@k", "text()", "/text()"), "/"))
		}
		o := optionsOf(rows, columns...)
		o.AllowEmpty, o.KeepEmptyParents = true, r.IntN(2) == 0
		p, err := newPaths(o)
		if err != nil {
			t.Fatal(err)
		}

		var want []string
		var empty int64
		var visit func(line []*tree)
		visit = func(line []*tree) {
			level := len(line) - 1
			if level == depth {
				want = append(want, rowOf(line, p.columns))
				return
			}
			children := line[level].follow(p.rows[level+1:][:1])
			for _, child := range children {
				visit(append(line, child))
			}
			switch isRead := slices.ContainsFunc(p.columns, func(c xpath.Column) bool { return c.Level <= level }); {
			case children != nil:
			case isRead && o.KeepEmptyParents:
				want = append(want, rowOf(line, p.columns))
			case isRead || level > 0:
				empty++
			}
		}
		visit([]*tree{root})

		waiting := []int{1, 300, mostWaiting}[r.IntN(3)]
		got := readOnce(t, o, text.String(), func(p *parser) { p.readSize, p.mostWaiting = 1+r.IntN(40), waiting })
		repeatsLate := strings.Contains(got.Failure, "repeats here") && waiting != mostWaiting
		if repeatsLate && slices.Contains(want, "rejected") {
			continue
		}
		for i, row := range got.Rows {
			if strings.HasPrefix(row, "1!") {
				got.Rows[i] = "rejected"
			}
		}
		if !slices.Equal(got.Rows, want) || got.EmptyParents != empty || got.Failure != "" {
			t.Fatalf("seed %d: %s %q\ngot  %v\nwant %v, %d empty", seed, rows, columns, got, want, empty)
		}
	}
}
