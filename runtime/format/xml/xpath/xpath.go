// Package xpath parses the paths of read_xml. They are the part of XPath that one pass over a document can follow.
package xpath

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The namespaces whose prefixes, xml and xsi, a path may use without declaring them.
const (
	XML = "http://www.w3.org/XML/1998/namespace"
	XSI = "http://www.w3.org/2001/XMLSchema-instance"
)

// Name is that of an element or an attribute.
type Name struct {
	Local, Space string
	// AnySpace is set for an element that is named without a prefix.
	AnySpace bool
}

// Test is a predicate: a position from 1, or else an attribute that must be there, perhaps with a value.
type Test struct {
	Position  int
	Attribute Name
	Value     *string
}

// Step leads from an element to some of its children.
type Step struct {
	Name
	Tests []Test
	// Text is the step as it was written.
	Text string
}

// Part is what a column reads of an element.
type Part uint8

// The parts.
const (
	Value     Part = iota // the text of an element that has no children
	OwnText               // the text between its children
	AllText               // that and the text of all below it
	Attribute             // one of its attributes
)

// Column is the path of a field.
type Column struct {
	// Level is the index, among the steps of the rows, of the element that Steps start from.
	Level     int
	Steps     []Step
	Part      Part
	Attribute Name
}

// Error is a mistake in a path.
type Error struct{ Problem, Fix string }

func (e *Error) Error() string { return e.Problem + "; " + e.Fix }

// Namespaces maps prefixes to the names of namespaces.
type Namespaces map[string]string

// Rows parses a path from the root to the elements that are rows.
func (n Namespaces) Rows(path string) ([]Step, *Error) {
	rest, absolute := strings.CutPrefix(path, "/")
	if !absolute || rest == "" {
		return nil, &Error{"does not start at the root element", "write the whole path, such as /Invoices/Invoice"}
	}
	return n.steps(split(rest))
}

// Column parses a path from a row, or from the root by way of the row's ancestors.
func (n Namespaces) Column(path string, rows []Step) (c Column, err *Error) {
	if rest, found := strings.CutSuffix(path, "//text()"); found {
		path, c.Part = rest, AllText
	}
	path, absolute := strings.CutPrefix(path, "/")
	parts := split(path)
	switch last := parts[len(parts)-1]; {
	case c.Part == AllText:
	case last == "text()":
		parts, c.Part = parts[:len(parts)-1], OwnText
	case strings.HasPrefix(last, "@"):
		parts, c.Part = parts[:len(parts)-1], Attribute
		if c.Attribute, err = n.name(last[1:], false); err != nil {
			return c, err
		}
	}
	c.Level = len(rows) - 1
	for ; !absolute && len(parts) > 0 && (parts[0] == "." || parts[0] == ".."); parts = parts[1:] {
		c.Level -= len(parts[0]) - 1
	}
	if c.Level < 0 {
		return c, &Error{"goes above the root element", "write one .. for each step back along rows"}
	}
	if c.Steps, err = n.steps(parts); err != nil || !absolute {
		return c, err
	}
	shared := 0
	for shared < min(len(rows), len(c.Steps)) && c.Steps[shared].follows(rows[shared]) {
		shared++
	}
	if shared == 0 {
		return c, &Error{"has another root element than rows", "remove the first /, to start from the row"}
	}
	c.Level, c.Steps = shared-1, c.Steps[shared:]
	return c, nil
}

func (s Step) follows(row Step) bool {
	return s.Text == row.Text || s.Tests == nil && s.Local == row.Local && (s.AnySpace || s.Name == row.Name)
}

// split cuts a path at each slash that is not in quotes.
func split(path string) (parts []string) {
	start, quote := 0, byte(0)
	for i := range len(path) {
		switch c := path[i]; {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '/':
			parts, start = append(parts, path[start:i]), i+1
		}
	}
	return append(parts, path[start:])
}

func (n Namespaces) steps(parts []string) (steps []Step, err *Error) {
	for _, text := range parts {
		name, _, _ := strings.Cut(text, "[")
		switch {
		case text == "" || name == "*":
			return nil, &Error{"leaves out the name of an element", "name each on the way; // and * are not supported"}
		case text == "." || text == "..":
			return nil, &Error{"has " + text + " after its start", "only a column may have it, and before any name"}
		case text[0] == '@' || text == "text()":
			return nil, &Error{"has " + text + " in the place of an element", "only a column may end in it"}
		}
		step := Step{Text: text}
		if step.Name, err = n.name(name, true); err != nil {
			return nil, err
		}
		if step.Tests, err = n.tests(text[len(name):]); err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

var predicate = regexp.MustCompile(`^\[\s*(?:([1-9]\d{0,8})|@([^\s=\]]+)\s*(?:=\s*('[^']*'|"[^"]*"))?)\s*]`)

func (n Namespaces) tests(text string) (tests []Test, err *Error) {
	for text != "" {
		match := predicate.FindStringSubmatch(text)
		if match == nil {
			return nil, &Error{"has the predicate " + text + ", which is not supported",
				"write a position from 1 or an attribute, as in Note[2] or Id[@scheme='GLN']; " +
					"for any other test, read those elements as rows and add a filter step"}
		}
		var test Test
		if match[1] != "" {
			test.Position, _ = strconv.Atoi(match[1])
		} else if test.Attribute, err = n.name(match[2], false); err != nil {
			return nil, err
		}
		if quoted := match[3]; quoted != "" {
			test.Value = new(quoted[1 : len(quoted)-1])
		}
		tests, text = append(tests, test), text[len(match[0]):]
	}
	return tests, nil
}

func (n Namespaces) name(text string, isElement bool) (Name, *Error) {
	prefix, local, ok := SplitName(text)
	space, declared := n[prefix]
	switch {
	case !ok:
		return Name{}, &Error{fmt.Sprintf("has %q, which is not a name in XML", text),
			"write a path such as sku, @id, price/@currency or ../Customer/Name"}
	case !isElement && (text == "xmlns" || prefix == "xmlns"):
		return Name{}, &Error{"names the declaration of a namespace, which is no attribute", "remove it"}
	case prefix == "":
		return Name{Local: local, AnySpace: isElement}, nil
	case declared:
	case prefix == "xml":
		space = XML
	case prefix == "xsi":
		space = XSI
	default:
		fix := fmt.Sprintf(`add "namespaces: {%s: URI}", with the value of the file's xmlns:%[1]s`, prefix)
		if isElement {
			fix = "write " + local + " alone, which matches in any namespace; or " + fix
		}
		return Name{}, &Error{"has the prefix " + prefix + ", which is not declared", fix}
	}
	return Name{Local: local, Space: space}, nil
}
