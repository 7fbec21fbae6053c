// Package review tells what has changed between two definitions or two projects, from outlines that hold their
// meaning and none of their formatting.
package review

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
