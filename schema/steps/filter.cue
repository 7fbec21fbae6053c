package schema

#Kinds: {
	// Passes on the rows for which a condition is true. A plain expression is short for where.
	filter?: string | {
		// The condition. A null counts as false.
		where!: string @short() @diff(expression)
		// The step that receives the other rows. Left out, they are counted as filtered.
		else?: string @diff(steps)
	}
}

#StepExamples: filter: {
	show: "large"
	yaml: """
		- name: large
		  from: orders
		  filter: amount >= 5
		"""
}
