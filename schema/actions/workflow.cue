package schema

#ActionKinds: {
	// Runs another workflow, which is compiled into the same binary. A path alone is short for file.
	workflow?: string | #Call @test(runs)
}

#ActionExamples: workflow: yaml: """
	- name: tidy
	  workflow: tidy.yaml
	"""
