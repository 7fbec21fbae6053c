package schema

#Kinds: {
	// Adds or replaces fields, as name: expression. Each entry sees those before it.
	compute?: #Expressions
}

#StepExamples: compute: {
	show: "with_tax"
	yaml: """
		- name: with_tax
		  from: orders
		  compute:
		    tax: round(amount * 0.08, 2)
		    gross: amount + tax
		"""
}
