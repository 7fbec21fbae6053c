package schema

#Kinds: {
	// Keeps the first row of each key. The input need not be sorted.
	unique?: {
		// The key fields. Left out, the whole row is the key.
		by?: #Names
		// Compares strings without regard to letter case.
		ignore_case: *false | bool
		// What becomes of later rows. Left out, they are rejected if the step has an on_error of its own, else dropped.
		on_duplicate?: "drop" | "reject" @diff(text)
		// A field that takes the number of rows that had the key.
		count?: string @fields(names)
	}
}

#StepExamples: unique: {
	show: "first_of_state"
	yaml: """
		- name: first_of_state
		  from: orders
		  unique: {by: [state], count: orders}
		"""
}
