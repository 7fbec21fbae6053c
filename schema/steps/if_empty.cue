package schema

#Kinds: {
	// Gives one row if its input has none.
	if_empty?: {
		// The values of that row, as field: value. Other fields are null.
		values?: {[string]: string | null} @fields(keys)
		// Passes the input's rows on. If false, the step gives nothing unless the input is empty.
		keep_rows: *true | bool
	}
}

#StepExamples: if_empty: {
	show: "placeholder"
	yaml: """
		- name: southern
		  from: states
		  filter: region == "South"
		- name: placeholder
		  if_empty: {values: {region: none}}
		"""
}
