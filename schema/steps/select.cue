package schema

#Kinds: {
	// Chooses, converts and renames fields. A plain list is short for keep. Every key uses the incoming names.
	select?: [string, ...string] | {
		// The fields to keep, in their new order.
		keep?: #Names
		// The fields to remove.
		drop?: #Names
		// New types, as field: type. A value that does not convert is a row error.
		convert?: [string]: string | {
			// The new type.
			type!: string
			// The mask by which text is read or written.
			format?: string
			#Spelling
		}
		// New names, as old: new.
		rename?: [string]: string
	}
}
