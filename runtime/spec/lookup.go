package spec

// OnDuplicate says what becomes of the rows of a lookup's source that have the same key.
type OnDuplicate int

// The run fails, or the first or the last of the rows is kept.
const (
	DuplicateFails OnDuplicate = iota
	FirstWins
	LastWins
)

// Index describes the table that a lookup searches.
type Index struct {
	OnDuplicate OnDuplicate
	// Keys names the fields of the key, for messages.
	Keys []Field
}
