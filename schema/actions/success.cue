package schema

#ActionKinds: {
	// Ends a path as a success: earlier failures on that path no longer fail the workflow.
	success?: {} @test(runs)
}

#ActionExamples: success: yaml: """
	- name: optional_load
	  pipeline: {file: load.yaml, params: {input: missing.csv}}
	  on_failure: never_mind
	- name: never_mind
	  success: {}
	"""
