package schema

#Kinds: {
	// Gives one row for each piece of a text. A null gives one row, and an empty piece is null.
	explode?: {
		// The string field to split.
		field?: string @fields(names)
		// In place of a field: the call of a function in Go that returns a slice or an iterator. It needs into.
		call?: string @diff(expression)
		// Takes the text for a JSON array, whose elements are the pieces. An empty array gives one row, with a null.
		json: *false | bool
		// What stands between the pieces.
		separator: *"," | string
		// The field that takes the piece. Left out, the piece replaces the text.
		into?: string @fields(names)
		// A field that takes the piece's number, from 1.
		number?: string @fields(names)
		// Drops the white space around each piece.
		trim: *true | bool
	}
}

#StepExamples: explode: {
	show: "each_tag"
	yaml: """
		- name: each_tag
		  from: orders
		  explode: {field: tags, into: tag}
		"""
}
