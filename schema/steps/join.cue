package schema

#Kinds: {
	// Pairs each row with every row of another step that has its key. Neither side need be sorted.
	join?: {
		// The right side. The step's own input is the left.
		source!: string @diff(steps)
		// The fields to match. Every type but cross needs them.
		keys?: #Pairs
		// Which rows are kept without a match: none, those of one side, or all. With cross, any two rows match.
		type: *"inner" | "left" | "right" | "full" | "cross"
		// The fields to take from the right side. Left out, all but its keys.
		take?: #Pairs
		// Lets a null key match a null key.
		nulls_match: *false | bool
	}
}

#StepExamples: join: {
	show: "paired"
	yaml: """
		- name: paired
		  from: orders
		  join: {source: states, keys: [state], type: full}
		"""
}
