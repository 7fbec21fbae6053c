package schema

#Kinds: {
	// Logs each row, with the copy or partition that handles it, and passes it on.
	log?: {
		// The text. It may hold ${row.FIELD}, ${run.copy} and ${run.partition}.
		message?: string
		// The fields to show. Left out, all are shown unless there is a message.
		fields?: #Names
		// The level at which rows are logged: ERROR, MINIMAL, BASIC, DETAILED, DEBUG or ROWLEVEL.
		level: *"BASIC" | string
		// The most rows to log.
		limit?: int & >=1
	}
}

#StepExamples: log: yaml: """
	- name: show_first
	  from: orders
	  log: {message: "the first order is ${row.id}", limit: 1}
	"""
