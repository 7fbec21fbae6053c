package schema

#Kinds: {
	// Compares rows with an earlier state, and marks each as new, changed, identical or deleted.
	diff?: {
		// The step that gives the earlier state. The step's own input is the present one.
		source!: string @diff(steps)
		// The fields that identify a row. A key that occurs twice on one side is a row error.
		keys!: #Pairs
		// The fields to compare. Left out, all that both sides have. It is required if each side has fields that the
		// other lacks.
		compare?: #Names
		// The field that takes the mark.
		flag: *"change" | string @fields(names)
	}
}

#StepExamples: diff: {
	show: "changes"
	yaml: """
		- name: new_states
		  rows:
		    fields: {state: string, region: string}
		    values: [[CA, West], [NY, North], [TX, South]]
		- name: changes
		  from: new_states
		  diff: {source: states, keys: [state]}
		"""
}
