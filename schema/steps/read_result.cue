package schema

#Kinds: {
	// Gives the result rows of an earlier action of the calling workflow. Outside a workflow there are none.
	read_result?: {
		// The fields to read.
		fields!: #Fields
	}
}

#StepExamples: read_result: {
	show: "handed_down"
	yaml: """
		- name: handed_down
		  read_result:
		    fields: {id: int, state: string}
		"""
}
