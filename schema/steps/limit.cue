package schema

#Kinds: {
	// Passes on the first rows only. A plain number is short for rows.
	limit?: (int & >=0) | #Param | {
		// How many rows to pass on.
		rows!: (int & >=0) | #Param @short()
		// How many rows to drop before them.
		skip?: (int & >=0) | #Param
		// Applies the limit to each key of these fields.
		by?: #Names
	}
}

#StepExamples: limit: {
	show: "one_per_state"
	yaml: """
		- name: one_per_state
		  from: orders
		  limit: {rows: 1, by: [state]}
		"""
}
