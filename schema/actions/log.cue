package schema

#ActionKinds: {
	// Writes to the log. A text alone is short for message.
	log?: string | {
		// The text to log.
		message!: string @short()
		// The level at which it is logged: ERROR, MINIMAL, BASIC, DETAILED, DEBUG or ROWLEVEL.
		level: *"BASIC" | string
	} @test(runs)
}

#ActionExamples: log: yaml: """
	- name: greet
	  log: starting the run of ${run.date}
	"""
