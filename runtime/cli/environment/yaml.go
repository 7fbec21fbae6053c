package environment

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxDepth is that of run_configs, a name and a setting, and one to spare for a better message.
const maxDepth = 4

// parseYAML reads the part of YAML that an environment needs: maps, by indentation or as {a: b} on one line, of
// plain and quoted texts. Whatever it accepts means the same in full YAML; the rest it refuses.
func parseYAML(text string) (*node, error) {
	type level struct {
		parent *node
		indent int
	}
	root := &node{line: 1}
	var open []level
	latest, marked := root, false
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		s := &scanner{rest: strings.TrimLeft(line, " "), line: i + 1}
		indent := len(line) - len(s.rest)
		if at := strings.IndexFunc(line, isInvisible); at >= 0 {
			return nil, s.errorf("the line holds the invisible character %U; delete it", []rune(line[at:])[0])
		}
		if strings.HasPrefix(s.rest, "\t") {
			return nil, s.errorf("the line is indented with a tab; use spaces")
		}
		if s.rest == "" || s.rest[0] == '#' {
			continue
		}
		key, value, _ := strings.Cut(s.rest, ":")
		if strings.Contains(key, "\u00A0") || strings.HasPrefix(value, "\u00A0") {
			return nil, s.errorf("the line has a no-break space, as text copied from a page often does; " +
				"type a plain one")
		}
		if !marked && len(open) == 0 && strings.TrimRight(line, " ") == "---" {
			marked = true
			continue
		}

		if len(open) == 0 || indent > open[len(open)-1].indent {
			if latest.isText || latest.isMap {
				return nil, s.errorf("the line is indented further than the one above; a value must fit on one line")
			}
			open = append(open, level{latest, indent})
		}
		depth := slices.IndexFunc(open, func(l level) bool { return l.indent == indent })
		if depth < 0 {
			return nil, s.errorf("the line's indentation matches none above it")
		}
		open = open[:depth+1]
		var err error
		if latest, err = s.entry(open[depth].parent, depth); err != nil {
			return nil, err
		}
		if !s.atEnd() {
			return nil, s.errorf("there is more after the value of %s; put all of it in quotes", latest.key)
		}
	}
	return root, nil
}

func isInvisible(r rune) bool {
	return r != '\t' && unicode.IsControl(r) || strings.ContainsRune("\u2028\u2029\uFEFF\uFFFE\uFFFF", r)
}

// scanner reads one line.
type scanner struct {
	rest string
	line int
	// inFlow counts the { that are open.
	inFlow int
}

func (s *scanner) errorf(format string, args ...any) error { return errorf(s.line, format, args...) }

func (s *scanner) skipSpace() { s.rest = strings.TrimLeft(s.rest, " \t") }

func (s *scanner) take(prefix string) (ok bool) {
	s.skipSpace()
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

// atEnd reports whether only a comment is left.
func (s *scanner) atEnd() bool {
	trimmed := strings.TrimLeft(s.rest, " \t")
	return trimmed == "" || trimmed[0] == '#' && trimmed != s.rest
}

func endsWord(rest string) bool { return rest == "" || rest[0] == ' ' || rest[0] == '\t' }

// entry reads key: value into a map.
func (s *scanner) entry(parent *node, depth int) (*node, error) {
	if depth == maxDepth {
		return nil, s.errorf("the maps are nested too deep")
	}
	s.skipSpace()
	length := len(s.rest)
	key, err := s.scalar()
	if err != nil {
		return nil, err
	}
	const longestKey = 256
	if !s.take(":") || !endsWord(s.rest) || length-len(s.rest) > longestKey {
		return nil, s.errorf("write name: value, with a space after the colon")
	}
	n := &node{key: key, line: s.line}
	if err := parent.add(n); err != nil || s.atEnd() {
		return n, err
	}
	if s.take("{") {
		return n, s.flowMap(n, depth+1)
	}
	quoted := s.rest[0] == '"' || s.rest[0] == '\''
	n.text, err = s.scalar()
	n.isText = quoted || !slices.Contains([]string{"~", "null", "Null", "NULL"}, n.text)
	if err == nil && !n.isText {
		err = s.errorf(`%s is null; write "" for empty text, or remove the line`, key)
	}
	return n, err
}

func (s *scanner) flowMap(n *node, depth int) error {
	n.isMap = true
	s.inFlow++
	defer func() { s.inFlow-- }()
	for !s.take("}") {
		if _, err := s.entry(n, depth); err != nil {
			return err
		}
		if !s.take(",") && !strings.HasPrefix(s.rest, "}") {
			return s.errorf("the { of %s is not closed on its line, or a value in it needs quotes", n.key)
		}
	}
	return nil
}

func (s *scanner) scalar() (string, error) {
	switch {
	case s.rest == "":
		return "", s.errorf("a { is not closed on its line")
	case s.rest[0] == '"' || s.rest[0] == '\'':
		return s.quoted(s.rest[0])
	case s.rest[0] == '[', s.rest[0] == '-' && endsWord(s.rest[1:]):
		return "", s.errorf("an environment file has no lists; " +
			"write name: value, and quote a value that starts with [ or is -")
	case strings.HasPrefix(s.rest, "---"), strings.HasPrefix(s.rest, "..."),
		strings.ContainsAny(s.rest[:1], "?:,]{}#&*!|>%@`"):
		return "", s.errorf("text that starts with this sign needs quotes; " +
			"anchors, tags and values of several lines are not read")
	}
	end := 0
	for ; end < len(s.rest); end++ {
		c := s.rest[end]
		if c == ':' && endsWord(s.rest[end+1:]) || c == '#' && endsWord(s.rest[end-1:]) ||
			s.inFlow > 0 && strings.IndexByte(",?[]{}", c) >= 0 {
			break
		}
	}
	text := strings.TrimRight(s.rest[:end], " \t")
	s.rest = s.rest[len(text):]
	switch {
	case len(s.rest) > len(" #") && strings.HasPrefix(s.rest, " #") && !strings.ContainsAny(s.rest[2:3], " \t#"):
		return "", s.errorf("a # would cut the value short; " +
			"put all of it in quotes, or a space after the # of a comment")
	case strings.TrimFunc(text, isUnseen) != text:
		return "", s.errorf("a no-break space or an invisible character starts or ends the text; " +
			"delete it, or use quotes")
	}
	return text, nil
}

func isUnseen(r rune) bool { return unicode.In(r, unicode.Zs, unicode.Cf) }

func (s *scanner) quoted(quote byte) (string, error) {
	var text strings.Builder
	for rest := s.rest[1:]; rest != ""; {
		switch {
		case quote == '\'' && strings.HasPrefix(rest, "''"):
			text.WriteByte('\'')
			rest = rest[2:]
		case rest[0] == quote:
			s.rest = rest[1:]
			return text.String(), nil
		case quote == '"' && rest[0] == '\\':
			r, _, tail, err := strconv.UnquoteChar(rest, '"')
			if err != nil || !strings.ContainsAny(rest[1:2], `\"ntru`) {
				return "", s.errorf(`inside double quotes a backslash starts \\, \", \n, \t, \r or \uXXXX; ` +
					`put a Windows path in single quotes`)
			}
			text.WriteRune(r)
			rest = tail
		default:
			text.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	return "", s.errorf("a quote is not closed on its line")
}

// node is a key with its value: a text, a map, or nothing.
type node struct {
	key  string
	line int

	text     string
	isText   bool
	isMap    bool
	children []*node
	index    map[string]*node
}

// LineError is a mistake on a line of the file.
type LineError struct {
	Line    int
	Message string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func errorf(line int, format string, args ...any) error {
	return &LineError{line, fmt.Sprintf(format, args...)}
}

func (n *node) get(key string) *node { return n.index[key] }

func (n *node) textOf(key string) string {
	if child := n.get(key); child != nil {
		return child.text
	}
	return ""
}

func (n *node) add(child *node) error {
	if first := n.get(child.key); first != nil {
		return errorf(child.line, "%q is already set on line %d", child.key, first.line)
	}
	if n.index == nil {
		n.index = map[string]*node{}
	}
	n.isMap, n.children, n.index[child.key] = true, append(n.children, child), child
	return nil
}

func (n *node) allow(keys ...string) error {
	for _, child := range n.children {
		if !slices.Contains(keys, child.key) {
			return errorf(child.line, "%q is not a key here; the keys are %s", child.key, strings.Join(keys, ", "))
		}
	}
	return nil
}

// entries returns what is in a map, which may be absent.
func (n *node) entries() ([]*node, error) {
	if n == nil {
		return nil, nil
	}
	if n.isText {
		return nil, errorf(n.line, "%s takes indented lines of the form name: value", n.key)
	}
	return n.children, nil
}

// scalars is entries for a map of texts.
func (n *node) scalars() ([]*node, error) {
	children, err := n.entries()
	for _, child := range children {
		if !child.isText {
			return nil, errorf(child.line,
				`%s needs one value; write "" for empty text, and quote text that starts with {`, child.key)
		}
	}
	return children, err
}
