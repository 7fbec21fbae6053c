package schema

#Kinds: {
	// Merges sorted inputs, or the copies of a sort, into one sorted stream. Ties go to the earlier input.
	sorted_merge?: {
		// The keys by which every input is sorted.
		by!: #SortKeys
	}
}

#StepExamples: sorted_merge: {
	show: "merged"
	yaml: """
		- name: sorted_in_parts
		  from: orders
		  sort: {by: [state]}
		  copies: 2
		- name: merged
		  sorted_merge: {by: [state]}
		"""
}
