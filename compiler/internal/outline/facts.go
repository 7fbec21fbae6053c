package outline

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/internal/redact"
	"github.com/sluice-etl/sluice/internal/tools/review"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// These give the meaning of the words of the schema's @diff attribute.
var (
	topics = map[string]review.Topic{
		"tightened": review.Tightened, "destinations": review.Destinations, "routing": review.Routing,
		"settings": review.Settings,
	}
	senses = map[string]review.Sense{
		"demand": review.Demand, "permit": review.Permit, "ceiling": review.Ceiling, "set": review.Set,
	}
)

// topicOf returns the topic that the schema gives a node's key, or else a fallback.
func topicOf(n *load.Node, fallback review.Topic) review.Topic {
	if topic, ok := topics[n.Attribute("diff")["topic"]]; ok {
		return topic
	}
	return fallback
}

// element gathers the facts of a step, an action or the settings of a definition.
type element struct {
	review.Element
	// prefix names the calls that lead to the element's definition.
	prefix string
	params []spec.Param
	// functions knows those that the definition declares.
	functions *expr.Builder
	// keys counts the facts of each key, so that a repeated one can be numbered.
	keys map[string]int
}

// place is where a node stands, and what it takes from the keys above it.
type place struct {
	// key is that of the node's own fact, and prefix is how the keys of the facts beneath it start.
	key, prefix string
	topic       review.Topic
	// within is the key of the fact that owns this one, if any does.
	within       string
	isExpression bool
}

// under returns the place of a key or an item of the node that stands at pl.
func (pl place) under(name string) place {
	pl.key = pl.prefix + name
	pl.prefix = pl.key + "."
	return pl
}

func (e *element) add(fact review.Fact) {
	e.keys[fact.Key]++
	if count := e.keys[fact.Key]; count > 1 {
		fact.Key += " #" + strconv.Itoa(count)
	}
	e.Facts = append(e.Facts, fact)
}

// addHops adds a fact that names other steps or actions.
func (e *element) addHops(key string, names ...string) {
	if len(names) > 0 {
		e.add(review.Fact{Key: key, Topic: review.Routing, Names: e.qualify(names)})
	}
}

func (e *element) addOrder(of string, items []string, topic review.Topic) {
	e.add(review.Fact{Key: "order of " + of, Items: items, Sense: review.Order, Topic: topic})
}

func (e *element) qualify(names []string) []string {
	return lists.Map(names, func(name string) string { return e.prefix + name })
}

// flatten adds a fact for each value under a node, in the long form of the language.
func (e *element) flatten(n *load.Node, at place) {
	n = n.LongForm()
	meaning := n.Attribute("diff")
	at.isExpression = at.isExpression || meaning.Has("expression")
	isNested := func(item *load.Node) bool { return item.IsMap() || item.IsList() }
	switch {
	case n == nil || meaning.Has("ignore") || meaning.Has("columns"):
	case meaning.Has("flag") && !n.Bool() && !n.IsDefault(): // it is off, as if it were left out
	case meaning.Has("pairs"):
		e.pairs(n, at)
	case meaning.Has("each"):
		e.namedItems(n, at, meaning)
	case !slices.ContainsFunc(n.Items(), isNested):
		e.add(e.fact(n, at, meaning))
	case meaning.Has("ordered"):
		e.entries(n, at)
		e.addOrder(at.key, n.Keys(), at.topic)
	case n.IsMap() && !meaning.Has("list"):
		e.entries(n, at)
	case n.IsMap():
		e.entries(n, at.under("1"))
	default:
		for i, item := range n.Items() {
			e.flatten(item, at.under(strconv.Itoa(i+1)))
		}
	}
}

// entries flattens the entries of a map.
func (e *element) entries(n *load.Node, at place) {
	var owner string
	for _, entry := range n.Entries() {
		if entry.Value.Attribute("diff").Has("owner") {
			owner = at.under(entry.Key).key
		}
	}
	for _, entry := range n.Entries() {
		inner := at.under(entry.Key)
		inner.topic = topicOf(entry.Value, at.topic)
		if inner.key != owner {
			inner.within = cmp.Or(owner, at.within)
		}
		e.flatten(entry.Value, inner)
	}
}

// namedItems flattens a list whose items go by one of their keys, so that moving or splitting one is no change.
func (e *element) namedItems(n *load.Node, at place, meaning load.Attribute) {
	var names []string
	for _, item := range n.Items() {
		var name string
		for key := range strings.FieldsSeq(meaning["by"]) {
			name = cmp.Or(name, item.Get(key).Text())
		}
		name = cmp.Or(name, "row")
		names = lists.AppendNew(names, name)
		e.entries(item, place{prefix: meaning["each"] + " for " + name + ": ", topic: at.topic})
	}
	e.addOrder(at.key, names, at.topic)
}

func (e *element) pairs(n *load.Node, at place) {
	var texts []string
	for _, item := range n.Items() {
		if item.IsScalar() {
			texts = append(texts, item.Text())
		}
		for _, entry := range item.Entries() {
			text := entry.Key
			if other := entry.Value.Text(); other != text {
				text += ": " + other
			}
			texts = append(texts, text)
		}
	}
	e.add(review.Fact{Key: at.key, Value: strings.Join(texts, ", "), Topic: at.topic})
}

// defaultSortWords matches what a sort key means anyway.
var defaultSortWords = regexp.MustCompile(`(?i) +(asc|nulls first)\b`)

// fact returns the fact of a scalar, a null or a list of them.
func (e *element) fact(n *load.Node, at place, meaning load.Attribute) review.Fact {
	var shown, meant []string
	for _, item := range n.Items() {
		text := item.Text()
		switch {
		case item.IsNull():
			shown, meant = append(shown, "null"), append(meant, "null")
			continue
		case at.isExpression:
			var conversions []string
			if e.functions != nil {
				text, conversions = e.functions.WrittenOut(text), e.functions.Conversions(item)
				conversions = slices.Concat(conversions, e.functions.GoCode(text))
			}
			shown = append(shown, strings.Join(append([]string{strings.TrimSpace(text)}, conversions...), ", with "))
			meant = append(meant, expr.Canonical(text)+strings.Join(conversions, ","))
			continue
		case meaning.Has("sort_keys"):
			text = defaultSortWords.ReplaceAllString(text, "")
		case meaning.Has("type"):
			text = strings.ReplaceAll(text, " ", "")
		}
		shown, meant = append(shown, redact.Text(text)), append(meant, strconv.Quote(text))
	}
	fact := review.Fact{
		Key: at.key, Value: strings.Join(shown, ", "), Meaning: strings.Join(meant, ","), Topic: at.topic,
		Usual: n.IsDefault(), Within: at.within, Items: meant,
	}
	for word := range meaning {
		fact.Sense = cmp.Or(senses[word], fact.Sense)
	}
	switch {
	case n.IsNull():
		fact.Value = "null"
	case meaning.Has("steps"):
		fact.Topic, fact.Names = review.Routing, e.qualify(n.Texts())
	case meaning.Has("limit"):
		e.setLimit(&fact, n.Text())
	case meaning.Has("flag"):
		fact.Level = level("false < true", n.Text())
	default:
		fact.Level = level(meaning["levels"], n.Text())
	}
	return fact
}

// level returns the rank of a word among levels such as "fail < first last", or "" if it is not there.
func level(levels, word string) string {
	for rank, words := range strings.Split(levels, "<") {
		if slices.Contains(strings.Fields(words), strings.ToLower(word)) {
			return strconv.Itoa(rank)
		}
	}
	return ""
}

// setLimit gives a fact a number or a date as its level. A limit that is a parameter goes by that one's default.
func (e *element) setLimit(fact *review.Fact, text string) {
	if !strings.Contains(text, "${") {
		fact.Level = text
	}
	for _, param := range e.params {
		if text != "${"+param.Name+"}" {
			continue
		}
		fact.Param = param.Name
		if param.Required {
			return
		}
		fact.Value, fact.Meaning = text+" ("+param.Default+")", fact.Meaning+param.Default
		if !strings.Contains(param.Default, "${") {
			fact.Level = param.Default
		}
	}
}
