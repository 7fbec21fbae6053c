package schema

#Kinds: {
	// Hands the rows up to the calling workflow, for a later action. They are held in memory, up to 64 MiB.
	write_result?: {
		// The fields to hand up. Left out, all are.
		fields?: #Names @diff(columns)
	}
}

#StepExamples: write_result: yaml: """
	- name: handed_up
	  from: states
	  write_result: {fields: [state]}
	"""
