package schema

#Kinds: {
	// Reads JSON Lines, an array of objects, or the elements of arrays inside them. A field's column may be a path.
	read_json?: {
		#Input
		#Nesting
		#Partitioned
		#Marks
	}
}

#StepExamples: read_json: {
	show: "events"
	yaml: """
		- name: events
		  read_json:
		    path: events.json
		    fields:
		      id: int
		      user: {type: string, column: user.name}
		"""
}
