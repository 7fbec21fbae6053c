package spec

// Spelling decides what the text of a value leaves open, beyond its format and its marks.
type Spelling struct {
	ExtraDigits  ExtraDigits
	RepeatedHour RepeatedHour
	// FirstYear is the earliest year that yy stands for, or 0 for 1969.
	FirstYear int
	// Names holds the names of a locale, and is empty for English: the months, the short months, the days from
	// Monday and the short days. Semicolons part the four lists, and commas the names. After a bar, a name may have
	// a second spelling, which is only read.
	Names string
}

// ExtraDigits says what becomes of the decimal places that a decimal or a timestamp cannot hold.
type ExtraDigits string

// The ways to treat them. Rounding takes ties away from zero, or to the later time.
const (
	RejectDigits   ExtraDigits = ""
	TruncateDigits ExtraDigits = "truncate"
	RoundDigits    ExtraDigits = "round"
)

// RepeatedHour says which instant is meant by a time that the clocks show twice.
type RepeatedHour string

// The choices.
const (
	NeitherHour RepeatedHour = ""
	EarlierHour RepeatedHour = "earlier"
	LaterHour   RepeatedHour = "later"
)
