package schema

#Kinds: {
	// Sets variables of the calling workflow from the one row that comes in, as name: expression. Without a row they are null.
	set_variables?: #Expressions @fields(none)
}

#StepExamples: set_variables: yaml: """
	- name: latest
	  from: orders
	  group: {aggregate: {day: max(day)}}
	- name: remember
	  set_variables: {last_day: day}
	"""
