package schema

#ActionKinds: {
	// Ends a path, and forgives the failures that were met on it.
	success?: {} @test(runs)
}

#ActionExamples: success: yaml: """
	- name: optional_load
	  pipeline: {file: load.yaml, params: {input: missing.csv}}
	  on_failure: never_mind
	- name: never_mind
	  success: {}
	"""
