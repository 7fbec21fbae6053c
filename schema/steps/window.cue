package schema

#Kinds: {
	// Adds to each row what can be known from the other rows of its group. Rows keep their order.
	window?: {
		// The fields that make a group. With none, all rows are one group.
		by?: #Names
		// The order within a group. Left out, it is the order of arrival.
		order_by?: #SortKeys
		// The new fields, as name: expression over row_number(), running_sum(x), lag(x), sum(x) and the like.
		compute!: #Expressions
	}
}

#StepExamples: window: {
	show: "running"
	yaml: """
		- name: running
		  from: orders
		  window:
		    by: [state]
		    order_by: [day]
		    compute:
		      so_far: running_sum(amount)
		"""
}
