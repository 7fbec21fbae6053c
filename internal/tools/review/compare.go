package review

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
)

// Change is one difference in meaning. Old or New is nil for what is added or removed.
type Change struct {
	Topic     Topic
	Part, Key string
	Old, New  *string
}

// compare lists the changes from one outline to another, the weightiest topic first.
func compare(old, current []Part) (changes []Change) {
	renamed := renames(old, current)
	for _, part := range old {
		if find(current, cmp.Or(renamed[part.Name], part.Name)) == nil {
			changes = append(changes, part.comesOrGoes(false)...)
		}
	}
	for _, part := range current {
		at := slices.IndexFunc(old, func(p Part) bool { return cmp.Or(renamed[p.Name], p.Name) == part.Name })
		if at < 0 {
			changes = append(changes, part.comesOrGoes(true)...)
			continue
		}
		if old[at].Name != part.Name {
			changes = append(changes, Change{Settings, part.Name, "name", &old[at].Name, &part.Name})
		}
		changes = append(changes, compareFacts(old[at], part, renamed)...)
	}
	sortByTopic(changes)
	return changes
}

func sortByTopic(changes []Change) {
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Topic, b.Topic) })
}

func find(parts []Part, name string) *Part {
	if at := slices.IndexFunc(parts, func(p Part) bool { return p.Name == name }); at >= 0 {
		return &parts[at]
	}
	return nil
}

// renames pairs each part that is gone with a new one that differs from it only in its name and its neighbours.
func renames(old, current []Part) map[string]string {
	renamed, taken := map[string]string{}, map[string]bool{}
	for _, was := range old {
		if find(current, was.Name) != nil {
			continue
		}
		for _, part := range current {
			if !taken[part.Name] && was.Kind == part.Kind && find(old, part.Name) == nil && compareFacts(was.unwired(), part.unwired(), nil) == nil {
				renamed[was.Name], taken[part.Name] = part.Name, true
				break
			}
		}
	}
	return renamed
}

func (p Part) unwired() Part {
	p.Facts = slices.DeleteFunc(slices.Clone(p.Facts), func(f Fact) bool { return f.Parts != nil || f.Topic == Columns })
	return p
}

// comesOrGoes tells of a whole part, under one topic.
func (p Part) comesOrGoes(comes bool) (changes []Change) {
	topic := p.Topic
	if topic == Tightened && !comes {
		topic = Loosened
	}
	for _, fact := range p.Facts {
		if fact.Usual || fact.Sense == Order {
			continue
		}
		change := Change{Topic: topic, Part: p.Name, Key: fact.Key, New: new(fact.shown())}
		if !comes {
			change.Old, change.New = change.New, nil
		}
		changes = append(changes, change)
	}
	return changes
}

func (p Part) fact(key string) *Fact {
	if at := slices.IndexFunc(p.Facts, func(f Fact) bool { return f.Key == key }); at >= 0 {
		return &p.Facts[at]
	}
	return nil
}

func compareFacts(old, current Part, renamed map[string]string) (changes []Change) {
	tell := func(was, is *Fact) {
		some := cmp.Or(is, was)
		change := Change{Topic: some.Topic, Part: current.Name, Key: some.Key}
		switch owner := some.Within; {
		case was != nil && is != nil && some.Sense == Order:
			if was, is = was.among(is), is.among(was); slices.Equal(was.Items, is.Items) {
				return
			}
		case was != nil && is != nil && was.meaning(renamed) == is.meaning(nil):
			return
		case (was == nil || is == nil) && (some.Usual || some.Sense == Order):
			return
		case owner != "" && (old.fact(owner) == nil || current.fact(owner) == nil):
			change.Topic = judge(old.fact(owner), current.fact(owner))
		default:
			change.Topic = judge(was, is)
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
			tell(&was, nil)
		}
	}
	for _, is := range current.Facts {
		tell(old.fact(is.Key), &is)
	}
	return changes
}

func (f *Fact) among(other *Fact) *Fact {
	shared := slices.DeleteFunc(slices.Clone(f.Items), func(item string) bool { return !slices.Contains(other.Items, item) })
	return &Fact{Items: shared, Value: strings.Join(shared, ", ")}
}

func (f *Fact) shown() string {
	if f.Parts != nil {
		return strings.Join(f.Parts, ", ")
	}
	return f.Value
}

func (f *Fact) meaning(renamed map[string]string) string {
	switch number, isNumber := f.number(); {
	case f.Parts != nil:
		names := make([]string, len(f.Parts))
		for i, name := range f.Parts {
			names[i] = cmp.Or(renamed[name], name)
		}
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

// judge returns the topic of a change. Either fact may be nil.
func judge(was, is *Fact) Topic {
	some, looser := cmp.Or(is, was), 0
	switch {
	case some.Sense == Neutral:
	case (was == nil || is == nil) && some.Sense == Permit && some.Level == "0": // it permits nothing
	case was == nil || is == nil:
		if looser = -1; (is == nil) != (some.Sense == Permit) {
			looser = 1
		}
	case some.Sense == Set:
		if len(was.among(is).Items) == len(was.Items) {
			looser++
		}
		if len(is.among(was).Items) == len(is.Items) {
			looser--
		}
	case some.Sense == Demand:
		looser = -rise(was, is)
	default:
		looser = rise(was, is)
	}
	switch {
	case looser > 0:
		return Loosened
	case looser < 0:
		return Tightened
	}
	return some.Topic
}

// rise compares the levels of two facts, and is 0 if that cannot be done.
func rise(was, is *Fact) int {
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
