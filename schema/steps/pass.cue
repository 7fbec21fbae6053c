package schema

#Kinds: {
	// Passes rows on unchanged. It joins branches, or ends one on purpose.
	pass?: {}
}

#StepExamples: pass: {
	show: "all_states"
	yaml: """
		- name: more_states
		  rows:
		    fields: {state: string, region: string}
		    values: [[TX, South]]
		- name: all_states
		  from: [states, more_states]
		  pass: {}
		"""
}
