package spec

// ReadXML holds the options of read_xml. The paths of its rows and columns are those of package xpath.
type ReadXML struct {
	Input
	Nesting
	Namespaces []Namespace
	// Encoding, if set, takes the place of the one that a file declares.
	Encoding string
	// KeepEmpty reads an element or an attribute with no text as an empty string.
	KeepEmpty bool
}

// Namespace is one that paths know by a prefix.
type Namespace struct{ Prefix, Name string }
