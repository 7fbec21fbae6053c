package schema

#Kinds: {
	// Sends each row to the first case that it fits. The rest go to else, or on to the next step.
	switch?: {
		// The expression that is compared with the `is` of each case.
		value?: string @diff(expression)
		// The cases, in the order in which they are tried.
		cases!: [#SwitchCase, ...#SwitchCase]
		// The step that receives the rows that fit no case.
		else?: string @diff(steps)
	}
}

#SwitchCase: {
	// A condition.
	when?: string @diff(expression)
	// One or several constants to compare with value. null fits a null.
	is?: string | null | [...(string | null)]
	// The step or steps that receive the case's rows.
	to!: string | [string, ...string] @diff(steps)
}

#StepExamples: switch: {
	show: "coastal"
	yaml: """
		- name: by_state
		  from: orders
		  switch:
		    value: state
		    cases:
		      - {is: [CA, NY], to: coastal}
		    else: inland
		- name: coastal
		  pass: {}
		- name: inland
		  pass: {}
		"""
}
