package load

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// A yamlReader turns the syntax tree of one file into nodes. Each alias
// becomes a copy, since defaults and errors depend on where a value is used.
type yamlReader struct {
	*reporter
	budget
	file   *file
	masked map[diag.Pos]string // values that lacked quotes, by where they start
}

func readYAML(f *file, r *reporter) *Node {
	y := &yamlReader{reporter: r, file: f, masked: map[diag.Pos]string{}}
	root := y.parse()
	if root == nil {
		return nil
	}
	n := y.node(root, 0, false)
	// If masking a value has left a tree with nothing broken, it has joined what was meant to be apart.
	if y.exceeded || y.errors > 0 && !n.broken {
		return nil
	}
	return n
}

// parse returns the root of the file's one document. After a value that lacks
// quotes it overwrites the value with x and starts again, to find the other mistakes too.
func (y *yamlReader) parse() *yaml.Node {
	text := bytes.Clone(y.file.source.Text)
	for parsed := len(text); ; parsed += len(text) {
		documents, failure := parseDocuments(text)
		if failure == nil {
			return y.onlyDocument(documents)
		}
		if y.reportEarlierCause(failure) {
			return nil
		}
		start, end, ok := y.findUnquoted(text, failure)
		if _, again := y.masked[y.file.pos(start)]; !ok || again {
			y.reportFailure(failure)
			return nil
		}
		y.masked[y.file.pos(start)] = string(text[start:end])
		y.reportUnquoted(start, end)
		if parsed > maxBytes || y.errors > maxErrors {
			return nil
		}
		for i := start; i < end; i++ {
			if text[i] < 0x80 { // other characters are harmless, and keep columns as they were
				text[i] = 'x'
			}
		}
	}
}

// parseDocuments returns the first two documents that hold anything.
func parseDocuments(text []byte) (documents []*yaml.Node, failure *parseFailure) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for len(documents) < 2 {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, failureOf(decoder, err)
		}
		if root := document.Content[0]; root.Tag != "!!null" || root.Value != "" {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

func (y *yamlReader) onlyDocument(documents []*yaml.Node) *yaml.Node {
	switch len(documents) {
	case 0:
		reportEmpty(y.file, y.reporter)
	case 1:
		return documents[0].Content[0]
	default:
		y.errorf(y.pos(documents[1]), diag.Syntax, "a second document starts here, but a file holds one definition").
			Fixf("move it to a file of its own, or remove the ---")
	}
	return nil
}

func (y *yamlReader) pos(at *yaml.Node) diag.Pos { return y.place(at.Line, at.Column) }

// place keeps a position inside the file: the parser ends the last line even if the file does not.
func (y *yamlReader) place(line, column int) diag.Pos {
	if line > len(y.file.starts) {
		return y.file.pos(len(y.file.source.Text))
	}
	return diag.Pos{Source: y.file.source, Line: line, Column: column}
}

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}

func (y *yamlReader) node(from *yaml.Node, depth int, inFlow bool) *Node {
	n := &Node{pos: y.pos(from), file: y.file, inFlow: inFlow}
	if !y.spend(n.pos, depth, len(from.Value), y.reporter) {
		return n
	}
	switch from.Kind {
	case yaml.AliasNode:
		return y.node(from.Alias, depth, inFlow)
	case yaml.SequenceNode:
		n.Kind, n.items = List, y.children(n, from, 1, depth)
	case yaml.MappingNode:
		y.mapping(n, from, depth)
	default:
		y.scalar(n, from)
	}
	if from.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, from.Tag) {
		y.refuseUnquoted(n)
	}
	return n
}

func (y *yamlReader) scalar(n *Node, from *yaml.Node) {
	n.Kind, n.text = Scalar, from.Value
	switch {
	case from.Style&yaml.SingleQuotedStyle != 0:
		n.style = singleQuoted
	case from.Style&yaml.DoubleQuotedStyle != 0:
		n.style = doubleQuoted
	case from.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.style = blockScalar
	case from.Tag == "!!null":
		n.Kind = Null
	case from.Style&yaml.TaggedStyle != 0 && from.Tag == "!!str":
		n.style = taggedText
	}
	if written, ok := y.masked[n.pos]; ok {
		n.text = written
		n.refuse()
	} else if isMisread(n, from) {
		y.refuseUnquoted(n)
	} else if from.Style&yaml.TaggedStyle == 0 {
		y.refuseSlip(n, from)
	}
}

// children converts the content of a list or a map, a run of stride nodes at a
// time. It leaves out the pieces into which commas cut a value like decimal(8,2).
func (y *yamlReader) children(parent *Node, from *yaml.Node, stride, depth int) []*Node {
	flow := from.Style&yaml.FlowStyle != 0
	var children []*Node
	cutUntil := 0
	for run := range slices.Chunk(from.Content, stride) {
		if y.exceeded {
			break
		}
		if cutUntil > 0 && y.file.offset(y.pos(run[0])) < cutUntil {
			continue
		}
		cutUntil = 0
		for _, child := range run {
			children = append(children, y.node(child, depth+1, flow))
		}
		value := children[len(children)-1]
		if flow && run[stride-1].Kind == yaml.ScalarNode && isCut(value) {
			cutUntil = y.refuseUnquoted(value)
		}
		if stride == 1 {
			y.refuseJoinedItems(value)
		}
		parent.broken = parent.broken || value.broken
	}
	return children
}

func (y *yamlReader) mapping(n *Node, from *yaml.Node, depth int) {
	n.Kind = Map
	index := map[string]int{}        // of each key in n.entries
	written := map[string]diag.Pos{} // the keys that were not merged in
	for pair := range slices.Chunk(y.children(n, from, 2, depth), 2) {
		key, value := pair[0], pair[1]
		first, repeated := written[key.text]
		switch {
		case y.exceeded:
			return
		case key.broken:
			n.broken = true
		case key.IsList() || key.IsMap():
			y.errorf(key.pos, diag.Syntax, "a key must be a name, not %s", key.describe()).
				Fixf("if this is meant as text, put it in single quotes")
			n.broken = true
		case isTernary(key):
			n.Kind, n.entries, n.text = Scalar, nil, key.text
			y.refuseUnquoted(key)
			n.refuse()
			return
		case key.text == "<<" && !key.Quoted() && repeated:
			y.errorf(key.pos, diag.DuplicateKey, "there is already a << on line %d", first.Line).
				Fixf("merge them at once, as <<: [*a, *b], where the keys of the first win")
			n.broken = true
		case key.text == "<<" && !key.Quoted():
			written[key.text] = key.pos
			y.merge(n, value, index)
		case repeated:
			y.errorf(key.pos, diag.DuplicateKey, "the key %s is already set on line %d", quote(key.text), first.Line).
				Fixf("remove or rename one of the two; if a new list item starts here, put a dash before it")
			n.broken = true
		default:
			written[key.text] = key.pos
			if value.IsNull() && value.text == "" {
				value.pos = key.pos
			}
			if i, merged := index[key.text]; merged {
				n.entries[i] = Entry{key.text, key.pos, value}
			} else {
				index[key.text] = len(n.entries)
				n.entries = append(n.entries, Entry{key.text, key.pos, value})
			}
		}
	}
}

// merge adds to n the keys that it lacks from the map or maps after <<.
func (y *yamlReader) merge(n, value *Node, index map[string]int) {
	sources := value.Items()
	if value.IsNull() {
		sources = []*Node{value}
	}
	for _, source := range sources {
		if !source.IsMap() && !source.invalid {
			y.errorf(source.pos, diag.Syntax, "<< merges maps, but this is %s", source.describe()).
				Fixf("write <<: *name, where &name marks a map")
			n.broken = true
			continue
		}
		for _, e := range source.entries {
			if _, ok := index[e.Key]; !ok {
				index[e.Key] = len(n.entries)
				n.entries = append(n.entries, e)
			}
		}
	}
}

// isMisread reports whether YAML took the start of a scalar for punctuation
// without complaint, as in `separator: |` and `where: ! paid`.
func isMisread(n *Node, from *yaml.Node) bool {
	if n.style == blockScalar {
		return n.text == ""
	}
	return from.Style&yaml.TaggedStyle == 0 && (n.text != "" || n.Quoted()) &&
		bytes.HasPrefix(n.source(), []byte("!"))
}

// isCut reports whether a comma ended a plain scalar inside its parentheses.
func isCut(n *Node) bool {
	if !n.IsScalar() || n.Quoted() || n.invalid || strings.Count(n.text, "(") <= strings.Count(n.text, ")") {
		return false
	}
	value := leadingValue(n.source(), true)
	return len(value) > len(n.text) && bytes.Count(value, []byte("(")) == bytes.Count(value, []byte(")"))
}

// isTernary reports whether a key is really the first half of `a ? b : c`.
func isTernary(key *Node) bool {
	return !key.Quoted() && strings.Contains(key.text, " ? ") && bytes.HasPrefix(key.source(), []byte(key.text+" :"))
}
