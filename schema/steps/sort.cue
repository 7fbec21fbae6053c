package schema

#Kinds: {
	// Sorts rows. Ties keep their order, strings compare by bytes, and nulls come first.
	sort?: {
		// The sort keys, such as [state, amount desc].
		by!: #SortKeys
	}
}

#StepExamples: sort: {
	show: "ranked"
	yaml: """
		- name: ranked
		  from: orders
		  sort: {by: [amount desc nulls last, id]}
		"""
}
