package schema

#Kinds: {
	// Reads JSON Lines, or one array of objects. A field's column may be a path into nested objects.
	read_json?: {
		#Input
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
