package schema

#Kinds: {
	// Gives one row for each distinct key, in order of first appearance.
	group?: {
		// The key fields. With none there is exactly one row, even for no input.
		by?: #Names
		// The results, as name: expression over aggregates such as sum(amount).
		aggregate?: #Expressions
	}
}

#StepExamples: group: {
	show: "totals"
	yaml: """
		- name: totals
		  from: orders
		  group:
		    by: [state]
		    aggregate:
		      orders: count()
		      revenue: sum(amount)
		"""
}
