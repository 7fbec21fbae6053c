package spec

// Range is the options of a range step. From, End and Step are templates.
type Range struct {
	Field           Field
	From, End, Step string
	// Before says that the end itself is left out.
	Before bool
}
