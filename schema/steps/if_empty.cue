package schema

#Kinds: {
	// Gives one row if its input has none.
	if_empty?: {
		// The values of that row, as field: value. Other fields are null.
		values?: [string]: string | null
		// Passes the input's rows on. If false, the step gives nothing unless the input is empty.
		keep_rows: *true | bool
	}
}
