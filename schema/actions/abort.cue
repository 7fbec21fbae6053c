package schema

#ActionKinds: {
	// Fails the workflow at once, and interrupts its other branches. A text alone is short for message.
	abort?: string | {
		// The text to log.
		message?: string @short()
		// The level at which it is logged: ERROR, MINIMAL, BASIC, DETAILED, DEBUG or ROWLEVEL.
		level: *"ERROR" | string
	} @test(runs)
}

#ActionExamples: abort: yaml: """
	- name: give_up
	  abort: the rates are out of date
	"""
