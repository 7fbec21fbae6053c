package schema

#Kinds: {
	// Stands for the steps of a fragment, which then go by this step's name, a slash and their own. A path is short for file.
	use?: string | {
		// The fragment, relative to this file or to ${PROJECT_HOME}.
		file!: string @short() @one_line()
		// What its arguments stand for, as argument: value.
		with?: [string]: string
	}
}

#StepExamples: use: {
	show: "tidied"
	files: "lower_case.yaml": """
		version: 1
		fragment: lower_case
		args: {text: field}
		steps:
		  - {name: small, compute: {text: lower(text)}}
		"""
	yaml: """
		- name: tidy
		  from: states
		  use: {file: lower_case.yaml, with: {text: region}}
		- name: tidied
		  pass: {}
		"""
}
