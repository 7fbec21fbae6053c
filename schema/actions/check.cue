package schema

#ActionKinds: {
	// Asks a question, and takes on_true or on_false. An expression alone is short for the key `that`.
	check?: string | {
		// A condition over parameters, variables and earlier actions. Null counts as false.
		that!: string @short() @diff(expression)
		// The cause to report when it is false and there is no on_false.
		message?: string
	} @test(runs) @question()
}

#ActionExamples: check: yaml: """
	- name: load
	  pipeline: load.yaml
	- name: enough
	  check: rows_written("load") >= 1000
	  on_false: warn
	- name: warn
	  log: a quiet day
	"""
