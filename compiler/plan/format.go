package plan

// Format describes a way in which rows come from outside, or go there. The compiler asks it what a reader or a writer
// can do, and never tests the name of a step's kind or of a package.
type Format struct {
	// Package is the folder, below runtime, that has NewReader and NewWriter.
	Package string
	// Extensions lists those that promise the format in the name of a file.
	Extensions []string
	// Instead is the advice for whoever names such a file in a direction that no step takes.
	Instead string

	// Constant says that the rows are written in the definition, so they are the same wherever they are read.
	Constant bool
	// Fieldless lets a reader declare no field, for rows that are only counted or computed on.
	Fieldless bool
	// Positions lets a field name its column by its place, and AsJSON lets it take a nested value as JSON text.
	Positions, AsJSON bool
	// Records says that the cursor has the raw text of each row, for rejects.
	Records bool
	// SoundStrings says that a string can have no fault of its own but that it is required, so one that nothing needs
	// is never read.
	SoundStrings bool

	// Sliced says that the reader can read a slice of its input: it is an exchange.Slicer.
	Sliced bool
	// Shipped says that the writer's rows can be encoded in a shard: it is an exchange.Shipper.
	Shipped bool
	// Transient says that any fault of the system may pass, so a run that has met one is worth trying again.
	Transient bool
}

// Driver describes a kind of database.
type Driver struct {
	// Package is the folder, below runtime, that has the function Driver.
	Package string
	// Title is the name that messages use.
	Title string
	// IsFile says that the database is a local file. It has no login, and takes one writer at a time.
	IsFile bool
	// DefinitionsCommit says that a statement such as CREATE ends the transaction that it is in.
	DefinitionsCommit bool
}
