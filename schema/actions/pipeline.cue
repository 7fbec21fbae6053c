package schema

#ActionKinds: {
	// Runs a pipeline, which is compiled into the same binary. A path alone is short for file.
	pipeline?: string | #Call @test(runs)
}

#ActionExamples: pipeline: yaml: """
	- name: load
	  pipeline:
	    file: load.yaml
	    params: {input: orders.csv}
	  retry: {times: 2, delay: 30s}
	"""
