// Package review tells what has changed between two definitions or two projects, from outlines that hold their
// meaning and none of their formatting.
package review

import (
	"cmp"
	"math/big"
	"path"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/lists"
)

// Topic is the heading under which a change is listed.
type Topic int

// The topics, in the order in which a reviewer should read them.
const (
	Loosened Topic = iota
	Tightened
	Destinations
	Columns
	Sources
	Routing
	Logic
	Settings
)

var headings = [...]string{
	"Loosened", "Tightened", "Destinations", "Output columns", "Sources", "Routing", "Logic", "Settings",
}

// Element is a step, an action, or the settings of a whole definition.
type Element struct {
	// Name is empty for the settings of the top definition, and Kind for those of any.
	Name, Kind string
	// Source is the file of the definition that it belongs to, which may be a callee.
	Source string
	// Topic is that of adding the element.
	Topic Topic
	Facts []Fact
}

// Fact is one thing that an element says.
type Fact struct {
	Key string
	// Value is what a reader is shown. Meaning, if set, is compared in its place.
	Value, Meaning string
	Topic          Topic
	// Usual marks a value that is the default, so that to write it out is no change.
	Usual bool
	// Within is the key of the fact that owns this one. When that comes or goes, this one is listed with it.
	Within string

	// Names holds the steps or actions that the fact is about. They stand in for its Value.
	Names []string
	// Items is set for a fact that is only the order of some others, and for a set of values.
	Items []string
	Sense Sense
	// Level is the number, or the text that sorts like one, by which Sense goes.
	Level string
	// Param names the parameter that gives the level, if one does.
	Param string
}

// Sense says which changes of a fact let more through.
type Sense int

// The senses.
const (
	Neutral Sense = iota
	// A Demand lets more through when it is removed or lowered. A Permit does so when it is added or raised.
	Demand
	Permit
	// A Ceiling lets more through when it is removed or raised.
	Ceiling
	// A Set lets more through when it is removed, or gains items.
	Set
	// An Order matters only for the items that both sides have.
	Order
)

// Change is one difference in meaning. Old or New is nil for what is added or removed.
type Change struct {
	Topic        Topic
	Element, Key string
	Old, New     *string
}

// compare lists the changes from one outline to another, the weightiest topic first.
func compare(old, current []Element) (changes []Change) {
	renamed := renames(old, current)
	for _, element := range old {
		if find(current, cmp.Or(renamed[element.Name], element.Name)) == nil {
			changes = append(changes, element.addedOrRemoved(false)...)
		}
	}
	for _, element := range current {
		at := slices.IndexFunc(old, func(e Element) bool { return cmp.Or(renamed[e.Name], e.Name) == element.Name })
		if at < 0 {
			changes = append(changes, element.addedOrRemoved(true)...)
			continue
		}
		// A step that moves into a fragment, or out of one, keeps its own part of the name.
		if path.Base(old[at].Name) != path.Base(element.Name) {
			changes = append(changes, Change{Settings, element.Name, "name", &old[at].Name, &element.Name})
		}
		changes = append(changes, compareFacts(old[at], element, renamed)...)
	}
	sortByTopic(changes)
	return changes
}

func sortByTopic(changes []Change) {
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Topic, b.Topic) })
}

func find(elements []Element, name string) *Element {
	if at := slices.IndexFunc(elements, func(e Element) bool { return e.Name == name }); at >= 0 {
		return &elements[at]
	}
	return nil
}

// renames pairs each element that is gone with a new one that differs from it only in its name and its neighbours.
func renames(old, current []Element) map[string]string {
	renamed, taken := map[string]string{}, map[string]bool{}
	for _, was := range old {
		if find(current, was.Name) != nil {
			continue
		}
		for _, element := range current {
			isFree := !taken[element.Name] && was.Kind == element.Kind && find(old, element.Name) == nil
			if isFree && compareFacts(was.withoutHops(), element.withoutHops(), nil) == nil {
				renamed[was.Name], taken[element.Name] = element.Name, true
				break
			}
		}
	}
	return renamed
}

func (e Element) withoutHops() Element {
	e.Facts = lists.Filter(e.Facts, func(f Fact) bool { return f.Names == nil && f.Topic != Columns })
	return e
}

// addedOrRemoved lists all the facts of an element, under one topic.
func (e Element) addedOrRemoved(added bool) (changes []Change) {
	topic := e.Topic
	if topic == Tightened && !added {
		topic = Loosened
	}
	for _, fact := range e.Facts {
		if fact.Usual || fact.Sense == Order {
			continue
		}
		change := Change{Topic: topic, Element: e.Name, Key: fact.Key, New: new(fact.shown())}
		if !added {
			change.Old, change.New = change.New, nil
		}
		changes = append(changes, change)
	}
	return changes
}

func (e Element) fact(key string) *Fact {
	if at := slices.IndexFunc(e.Facts, func(f Fact) bool { return f.Key == key }); at >= 0 {
		return &e.Facts[at]
	}
	return nil
}

func compareFacts(old, current Element, renamed map[string]string) (changes []Change) {
	report := func(was, is *Fact) {
		some := cmp.Or(is, was)
		change := Change{Topic: some.Topic, Element: current.Name, Key: some.Key}
		switch owner := some.Within; {
		case was != nil && is != nil && some.Sense == Order:
			was, is = was.sharedWith(is), is.sharedWith(was)
			if slices.Equal(was.Items, is.Items) {
				return
			}
		case was != nil && is != nil && was.meaning(renamed) == is.meaning(nil):
			return
		case (was == nil || is == nil) && (some.Usual || some.Sense == Order):
			return
		case owner != "" && (old.fact(owner) == nil || current.fact(owner) == nil):
			change.Topic = topicOf(old.fact(owner), current.fact(owner))
		default:
			change.Topic = topicOf(was, is)
		}
		if was != nil {
			change.Old = new(was.shown())
		}
		if is != nil {
			change.New = new(is.shown())
		}
		changes = append(changes, change)
	}
	for _, was := range old.Facts {
		if current.fact(was.Key) == nil {
			report(&was, nil)
		}
	}
	for _, is := range current.Facts {
		report(old.fact(is.Key), &is)
	}
	return changes
}

// sharedWith returns the fact with only those items that another has too.
func (f *Fact) sharedWith(other *Fact) *Fact {
	shared := lists.Filter(f.Items, func(item string) bool { return slices.Contains(other.Items, item) })
	return &Fact{Items: shared, Value: strings.Join(shared, ", ")}
}

func (f *Fact) shown() string {
	if f.Names != nil {
		return strings.Join(f.Names, ", ")
	}
	return f.Value
}

func (f *Fact) meaning(renamed map[string]string) string {
	switch number, isNumber := f.number(); {
	case f.Names != nil:
		names := lists.Map(f.Names, func(name string) string { return cmp.Or(renamed[name], name) })
		return strings.Join(names, "\x00")
	case f.Sense == Set:
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(f.Items))), "\x00")
	case isNumber && f.Level == f.Value:
		return number.String()
	}
	return cmp.Or(f.Meaning, f.Value)
}

func (f *Fact) number() (*big.Rat, bool) {
	if strings.Trim(f.Level, "+-.0123456789") != "" {
		return nil, false
	}
	return new(big.Rat).SetString(f.Level)
}

// topicOf returns the topic of a change. Either fact may be nil.
func topicOf(was, is *Fact) Topic {
	some, looser := cmp.Or(is, was), 0
	switch {
	case some.Sense == Neutral:
	case (was == nil || is == nil) && some.Sense == Permit && some.Level == "0": // it permits nothing
	case was == nil || is == nil:
		looser = -1
		if (is == nil) != (some.Sense == Permit) {
			looser = 1
		}
	case some.Sense == Set:
		if len(was.sharedWith(is).Items) == len(was.Items) {
			looser++
		}
		if len(is.sharedWith(was).Items) == len(is.Items) {
			looser--
		}
	case some.Sense == Demand:
		looser = -compareLevels(was, is)
	default:
		looser = compareLevels(was, is)
	}
	switch {
	case looser > 0:
		return Loosened
	case looser < 0:
		return Tightened
	}
	return some.Topic
}

// compareLevels is 1 if the level has risen, -1 if it has fallen, and 0 if it is the same or cannot be compared.
func compareLevels(was, is *Fact) int {
	before, wasNumber := was.number()
	after, isNumber := is.number()
	switch {
	case wasNumber && isNumber:
		return after.Cmp(before)
	case wasNumber || isNumber || was.Level == "" || is.Level == "":
		return 0
	}
	return strings.Compare(is.Level, was.Level)
}
