// Package emit writes YAML the way a person would: keys in order, short things on one line, and few quotes.
package emit

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// width is the column past which a one-line map or list is broken up.
const width = 110

// Map is an ordered map. A key is a string or a [Word]. A value may also be an int, bool, nil, *Map, []string, []any,
// [Raw], [Quoted] or [Late].
type Map struct {
	// Comment stands above a map that is a document or an item of a list.
	Comment string
	// Inline puts the map on one line if it fits.
	Inline bool
	// Spaced puts an empty line above the map in a list, or between the parts of a document.
	Spaced bool

	keys, values []any
}

// Word is a text that is always quoted, unless it is a single name or path.
type Word string

// Raw is YAML already, on one line.
type Raw string

// note is the key of a line that holds only a comment.
type note string

// Quoted is a text that stands on one line, in the quotes and escapes of JSON.
type Quoted string

// Late is a value that is not known until the document is written.
type Late func() any

// Block returns a map with a line for each of the given keys and values.
func Block(pairs ...any) *Map {
	m := &Map{}
	for pair := range slices.Chunk(pairs, 2) {
		m.Set(pair[0], pair[1])
	}
	return m
}

// Line is [Block] for a map that stands on one line if it fits.
func Line(pairs ...any) *Map {
	m := Block(pairs...)
	m.Inline = true
	return m
}

// Set adds a key, or replaces its value.
func (m *Map) Set(key, value any) *Map {
	if at := slices.Index(m.keys, key); at >= 0 {
		m.values[at] = value
	} else {
		m.keys, m.values = append(m.keys, key), append(m.values, value)
	}
	return m
}

// Option sets a key unless its value is empty, zero or false.
func (m *Map) Option(key string, value any) *Map {
	empty := slices.Contains([]any{nil, "", Word(""), 0, false}, value)
	switch v := value.(type) {
	case *Map:
		empty = v.Len() == 0
	case []string:
		empty = len(v) == 0
	case []any:
		empty = len(v) == 0
	}
	if empty {
		return m
	}
	return m.Set(key, value)
}

// SetUnless sets a key unless it has the value that goes without saying.
func (m *Map) SetUnless(usual, key, value string) *Map {
	if value == usual {
		return m
	}
	return m.Set(key, value)
}

// Note adds a line of comment, as it is, to a map that is not inline.
func (m *Map) Note(text string) *Map {
	m.keys, m.values = append(m.keys, note(text)), append(m.values, nil)
	return m
}

// Merge sets every key of another map.
func (m *Map) Merge(other *Map) *Map {
	for i := range other.Len() {
		m.Set(other.keys[i], other.values[i])
	}
	return m
}

// Has reports whether a key is set.
func (m *Map) Has(key string) bool { return m != nil && slices.Contains(m.keys, any(key)) }

// Len returns the number of keys.
func (m *Map) Len() int {
	if m == nil {
		return 0
	}
	return len(m.keys)
}

// Short returns the value of a map's only key, for the options that have a short form; or else the map.
func (m *Map) Short(key string) any {
	if m.Len() == 1 && m.keys[0] == key {
		return m.values[0]
	}
	return m
}

// OneOrList returns a single item alone, and several as a list.
func OneOrList[T any](items []T) any {
	if len(items) == 1 {
		return items[0]
	}
	return items
}

// Document returns the text of a file.
func (m *Map) Document() []byte {
	var out strings.Builder
	writeComment(&out, "", m.Comment)
	for i, key := range m.keys {
		var entry strings.Builder
		writeEntry(&entry, "", key, m.values[i])
		if m.Spaced && i > 0 && strings.Count(entry.String(), "\n") > 1 {
			out.WriteByte('\n')
		}
		out.WriteString(entry.String())
	}
	return []byte(out.String())
}

func writeComment(out *strings.Builder, indent, comment string) {
	for line := range strings.Lines(strings.TrimSpace(comment)) {
		line = strings.Map(func(r rune) rune {
			if unicode.IsPrint(r) {
				return r
			}
			return ' '
		}, line)
		for room := width - len(indent); len(line) > room && strings.Contains(line[1:room], " "); {
			cut := strings.LastIndex(line[:room], " ")
			out.WriteString(indent + "# " + line[:cut] + "\n")
			line = line[cut+1:]
		}
		out.WriteString(strings.TrimRight(indent+"# "+line, " ") + "\n")
	}
}

// resolve turns the values that have another form into it.
func resolve(value any) any {
	switch v := value.(type) {
	case Late:
		return resolve(v())
	case []string:
		items := make([]any, len(v))
		for i, text := range v {
			items[i] = text
		}
		return items
	}
	return value
}

func writeEntry(out *strings.Builder, indent string, key, value any) {
	if text, isNote := key.(note); isNote {
		out.WriteString(indent + "# " + string(text) + "\n")
		return
	}
	head := indent + Flow(key) + ":"
	value = resolve(value)
	if text, fits := oneLine(value, len(head)); fits {
		out.WriteString(head + " " + text + "\n")
		return
	}
	if _, isText := value.(string); isText {
		head += " |-"
	}
	out.WriteString(head + "\n")
	writeBlock(out, indent+"  ", value)
}

func writeBlock(out *strings.Builder, indent string, value any) {
	switch v := value.(type) {
	case string:
		for line := range strings.SplitSeq(v, "\n") {
			out.WriteString(strings.TrimRight(indent+line, " ") + "\n")
		}
	case *Map:
		for i, key := range v.keys {
			writeEntry(out, indent, key, v.values[i])
		}
	case []any:
		for i, item := range v {
			writeItem(out, indent, resolve(item), i == 0)
		}
	}
}

func writeItem(out *strings.Builder, indent string, item any, first bool) {
	m, isMap := item.(*Map)
	if isMap {
		if m.Spaced && !first {
			out.WriteByte('\n')
		}
		writeComment(out, indent, m.Comment)
	}
	if _, fits := oneLine(item, len(indent)+1); fits || !isMap {
		out.WriteString(indent + "- " + Flow(item) + "\n")
		return
	}
	var body strings.Builder
	writeBlock(&body, indent+"  ", m)
	out.WriteString(indent + "- " + body.String()[len(indent)+2:])
}

// oneLine returns a value as it stands after its key, if it may.
func oneLine(value any, column int) (string, bool) {
	switch v := value.(type) {
	case string:
		return scalar(v, false), !isParagraph(v)
	case Word, Raw, Quoted:
		return Flow(v), true
	case *Map:
		if !v.Inline && v.Len() > 0 {
			return "", false
		}
	case []any:
		if slices.ContainsFunc(v, wantsOwnLine) {
			return "", false
		}
	}
	text := Flow(value)
	return text, column+len(text) < width || len(text) <= len("false")
}

func wantsOwnLine(item any) bool {
	switch v := resolve(item).(type) {
	case *Map:
		return !v.Inline || v.Len() != 1
	case []any:
		return true
	}
	return false
}

// Flow returns a value on one line, however long.
func Flow(value any) string {
	var parts []string
	switch v := resolve(value).(type) {
	case nil:
		return "null"
	case string:
		return scalar(v, true)
	case Word:
		if plainWord.MatchString(string(v)) && !isKeyword(string(v)) {
			return string(v)
		}
		return strconv.Quote(string(v))
	case Quoted:
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(v) // any text can be encoded
		return strings.TrimSpace(text.String())
	case *Map:
		for i := range v.Len() {
			parts = append(parts, Flow(v.keys[i])+": "+Flow(v.values[i]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, Flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return fmt.Sprint(v)
	}
}

var (
	plainNumber = regexp.MustCompile(`^(0|-?[1-9][0-9]{0,14}|-?(0|[1-9][0-9]*)\.[0-9]+)$`)
	plainStart  = regexp.MustCompile(`^([\pL_/$(]|\.\.?/|-\pL|[0-9]+[ -][\pL+*/-])`)
	plainWord   = regexp.MustCompile(`^(\.*/|[\pL_])[\pL\pN_./-]*$`)
)

func isKeyword(text string) bool {
	return slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(text))
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar })
}

// isParagraph reports whether text has several lines, and comes back unchanged from a literal block.
func isParagraph(text string) bool {
	return strings.Contains(text, "\n") && text == strings.TrimSpace(text) && !strings.Contains(text, " \n") &&
		isPrintable(strings.ReplaceAll(text, "\n", ""))
}

func scalar(text string, inBrackets bool) string {
	plain := plainStart.MatchString(text) && !isKeyword(text) &&
		!strings.Contains(text+" ", ": ") && !strings.Contains(text, " #") && !strings.HasSuffix(text, " ") &&
		(!inBrackets || !strings.ContainsAny(text, ",[]{}?:"))
	switch {
	case !isPrintable(text):
		return strconv.Quote(text) // Go's escapes are YAML's too
	case plain || plainNumber.MatchString(text):
		return text
	case strings.ContainsAny(text, `"\`):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return `"` + text + `"`
}
