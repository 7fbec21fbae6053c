package outline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/redact"
	"github.com/sluice-etl/sluice/internal/tools/review"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// part is a part of an outline while it is being made.
type part struct {
	review.Part
	prefix string
	params []spec.Param
	// keys counts the facts that have asked for each key.
	keys map[string]int
}

func (p *part) add(fact review.Fact) {
	if p.keys[fact.Key]++; p.keys[fact.Key] > 1 {
		fact.Key += " #" + strconv.Itoa(p.keys[fact.Key])
	}
	p.Facts = append(p.Facts, fact)
}

func (p *part) wire(key string, names ...string) {
	if len(names) > 0 {
		p.add(review.Fact{Key: key, Topic: review.Routing, Parts: p.qualify(names)})
	}
}

func (p *part) qualify(names []string) []string {
	qualified := make([]string, len(names))
	for i, name := range names {
		qualified[i] = p.prefix + name
	}
	return qualified
}

// flatten adds a fact for each value under a node, in the long form of the language.
func (p *part) flatten(path []string, n *load.Node, topic review.Topic) {
	under := func(key string) []string { return append(slices.Clip(path), key) }
	isPlain := !n.IsMap() && !slices.ContainsFunc(n.Items(), func(item *load.Node) bool { return item.IsMap() || item.IsList() })
	switch long := lookUp(shortForms, path); {
	case n == nil || matches(path, unheeded...):
	case isPlain && long != "" && !n.IsNull():
		p.flatten(under(long), n, topic)
	case matches(path, "params *") && !n.Has("default"):
		p.add(review.Fact{Key: p.keyOf(path), Value: "required", Topic: topic})
		for _, entry := range n.Entries() {
			p.flatten(under(entry.Key), entry.Value, topic)
		}
	case matches(path, pairs...):
		p.pairs(path, n, topic)
	case isPlain:
		p.add(p.fact(path, n, topic))
	case n.IsMap() && !matches(path, "files") || matches(path, ordered...):
		var keys []string
		for _, entry := range n.Entries() {
			p.flatten(under(entry.Key), entry.Value, topic)
			keys = append(keys, entry.Key)
		}
		if matches(path, ordered...) {
			p.add(review.Fact{Key: "order of " + path[len(path)-1], Items: keys, Sense: review.Order, Topic: topic})
		}
	default:
		for i, item := range n.Items() {
			p.flatten(under(strconv.Itoa(i+1)), item, topic)
		}
	}
}

func (p *part) pairs(path []string, n *load.Node, topic review.Topic) {
	var texts []string
	for _, item := range n.Items() {
		if item.IsScalar() {
			texts = append(texts, item.Text())
		}
		for _, entry := range item.Entries() {
			if texts = append(texts, entry.Key); entry.Key != entry.Value.Text() {
				texts[len(texts)-1] += ": " + entry.Value.Text()
			}
		}
	}
	p.add(review.Fact{Key: p.keyOf(path), Value: strings.Join(texts, ", "), Topic: topic})
}

// keyOf leaves out the kind, so that an option which two kinds share is the same fact in both.
func (p *part) keyOf(path []string) string {
	switch {
	case matches(path, "validate rule * **"):
		return "rule for " + path[2] + ": " + strings.Join(path[3:], ".")
	case path[0] == p.Kind && len(path) > 1 && !matches(path, "compute *", "set **", "set_variables *"):
		path = path[1:]
	}
	return strings.Join(path, ".")
}

var spareSortWords = regexp.MustCompile(`(?i) +(asc|nulls first)\b`)

func (p *part) fact(path []string, n *load.Node, topic review.Topic) review.Fact {
	var shown, meant []string
	for _, item := range n.Items() {
		text := item.Text()
		switch {
		case item.IsNull():
			shown, meant = append(shown, "null"), append(meant, "null")
			continue
		case matches(path, expressions...):
			shown, meant = append(shown, strings.TrimSpace(text)), append(meant, expr.Canonical(text))
			continue
		case matches(path, sortKeys...):
			text = spareSortWords.ReplaceAllString(text, "")
		case matches(path, "** type"):
			text = strings.ReplaceAll(text, " ", "")
		}
		meant = append(meant, strconv.Quote(text))
		shown = append(shown, redact.Text(text))
	}
	fact := review.Fact{
		Key: p.keyOf(path), Value: strings.Join(shown, ", "), Meaning: strings.Join(meant, ","), Topic: topic,
		Usual: n.IsDefault(), Sense: lookUp(senses, path), Items: meant,
	}
	switch {
	case matches(path, "params * default"):
		fact.Key = p.keyOf(path[:2])
	case n.IsNull():
		fact.Value = "null"
	case matches(path, stepNames...):
		fact.Topic, fact.Parts = review.Routing, p.qualify(n.Texts())
	case fact.Sense != review.Neutral && fact.Sense != review.Set:
		p.weigh(&fact, path, n.Text())
	}
	if matches(path, "on_error * **") && path[1] != "to" {
		fact.Within = "on_error.to"
	}
	return fact
}

// weigh gives a fact its level. A limit that is a parameter goes by that one's default.
func (p *part) weigh(fact *review.Fact, path []string, text string) {
	switch {
	case matches(path, limits...):
		fact.Level = text
	case !matches(path, "validate rule * *"): // a pattern or an expression is neither more nor less
		fact.Level = strictness[strings.ToLower(text)]
	}
	for _, param := range p.params {
		if fact.Level == "${"+param.Name+"}" && !param.Required {
			fact.Level, fact.Value, fact.Meaning = param.Default, text+" ("+param.Default+")", fact.Meaning+param.Default
		}
	}
	if strings.Contains(fact.Level, "${") {
		fact.Level = ""
	}
}
