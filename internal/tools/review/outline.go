// Package review tells what has changed between two definitions or two projects, from outlines that hold their
// meaning and none of their formatting.
package review

// Topic is the heading under which a change is told.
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

var headings = [...]string{"Loosened", "Tightened", "Destinations", "Output columns", "Sources", "Routing", "Logic", "Settings"}

// Part is a step, an action, or the settings of a whole definition.
type Part struct {
	// Name is empty for the settings of the top definition, and Kind for those of any.
	Name, Kind string
	// Source is the file of the definition that it belongs to, which may be a callee.
	Source string
	// Topic is that of adding the part.
	Topic Topic
	Facts []Fact
}

// Fact is one thing that a part says.
type Fact struct {
	Key string
	// Value is what a reader is shown. Meaning, if set, is compared in its place.
	Value, Meaning string
	Topic          Topic
	// Usual marks a value that is the same as none.
	Usual bool
	// Within names the fact without which this one is not worth telling.
	Within string

	// Parts names the parts that the fact is about. They stand in for its Value.
	Parts []string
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
	// A Demand lets more through when it goes, or is lowered. A Permit does so when it comes, or is raised.
	Demand
	Permit
	// A Ceiling lets more through when it goes, or is raised.
	Ceiling
	// A Set lets more through when it goes, or gains items.
	Set
	// An Order matters only for the items that both sides have.
	Order
)
