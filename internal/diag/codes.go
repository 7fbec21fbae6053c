package diag

// A Code names a kind of mistake. Users search for codes and scripts match
// them, so a code is never given another meaning.
type Code string

// Reading a definition and checking it against the schema.
const (
	Unreadable   Code = "unreadable"
	Syntax       Code = "syntax"
	TooLarge     Code = "too-large"
	DuplicateKey Code = "duplicate-key"
	Evaluation   Code = "evaluation"
	UnknownKey   Code = "unknown-key"
	MissingKey   Code = "missing-key"
	BadValue     Code = "bad-value"
)

// An Explanation says in one line what a code means.
type Explanation struct {
	Code Code
	Text string
}

// Codes lists every code, in the order of the compiler's phases.
func Codes() []Explanation {
	return []Explanation{
		{Unreadable, "The definition is missing, cannot be opened, or is neither YAML nor CUE."},
		{Syntax, "The text is not well formed."},
		{TooLarge, "The definition is past one of the stated limits."},
		{DuplicateKey, "A map has the same key twice."},
		{Evaluation, "A CUE definition does not come to one concrete value."},
		{UnknownKey, "A key is not one of those allowed in its place."},
		{MissingKey, "A required key is absent."},
		{BadValue, "A value has the wrong type, is out of range, or is not one of those allowed."},
	}
}
