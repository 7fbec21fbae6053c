package schema

#Kinds: {
	// Finds each row's key among the rows of another step, and takes fields from the match.
	lookup?: {
		// The step whose rows make the table. Every copy sees all of them.
		source!: string @diff(steps)
		// The fields to match. Only a step with as_of may leave them out.
		keys?: #Pairs
		// A date, timestamp or number, as one name or as {name here: name in the source}. The match is the row of the key
		// with the last value at or before this row's.
		as_of?: string | {[string]: string} @diff(pairs) @fields(names, keys, values)
		// A field of the source at which the match of as_of ends. That value itself is outside it, and a null is no end.
		until?: string @fields(names)
		// The fields to take from the match.
		take?: #Pairs
		// Values for the taken fields when there is no match, as field: value. With them, a miss is no error.
		defaults?: {[string]: string | null} @fields(keys)
		// What becomes of a row with no match. Left out, it is a row error, unless there are defaults or on_match.
		on_miss?: "reject" | "keep" | "drop" @diff(permit, levels="reject < keep drop")
		// What becomes of a row with a match. Use reject or drop to leave out rows that are already loaded.
		on_match: *"keep" | "reject" | "drop" @diff(text)
		// What happens if a key occurs twice in the table, at one time if there is an as_of: the run fails, or its first or last row is used.
		on_duplicate: *"fail" | "first" | "last" @diff(permit, levels="fail < first last")
		// Lets a null key match a null key.
		nulls_match: *false | bool
		// With matches, the source reads only the rows whose keys the input has, by asking the database for them. It must
		// be a read_table that nothing else reads.
		fetch: *"all" | "matches" @diff(text)
	}
}

#StepExamples: lookup: {
	show: "with_region"
	yaml: """
		- name: with_region
		  from: orders
		  lookup:
		    source: states
		    keys: [state]
		    take: [region]
		    defaults: {region: Other}
		"""
}
