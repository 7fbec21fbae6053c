package schema

#Kinds: {
	// Chooses, converts and renames fields. A plain list is short for keep. Every key uses the incoming names.
	select?: [string, ...string] | {
		// The fields to keep, in their new order.
		keep?: #Names @short()
		// The fields to remove.
		drop?: #Names
		// New types, as field: type. A value that does not convert is a row error.
		convert?: {
			[string]: string | {
				// The new type.
				type!: string @short() @diff(type)
				// The mask by which text is read or written.
				format?: string @one_line()
				#Spelling
			}
		} @fields(keys)
		// New names, as old: new.
		rename?: {[string]: string} @fields(keys, values)
	}
}

#StepExamples: select: {
	show: "renamed"
	yaml: """
		- name: renamed
		  from: orders
		  select:
		    keep: [id, day]
		    convert: {day: {type: string, format: dd/MM/yyyy}}
		    rename: {id: order_id}
		"""
}
