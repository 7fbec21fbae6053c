package schema

#ActionKinds: {
	// Sets variables in order, as name: text. A list of one-key maps also works.
	set?: #Assignments | [...#Assignments] @test(runs) @diff(ordered) @password(inside)
}

#Assignments: [string]: string | {
	// An expression, in place of a text. The variable takes its type.
	compute!: string @diff(expression) @password(never)
}

#ActionExamples: set: yaml: """
	- name: name_the_day
	  set:
	    yesterday: {compute: "add_days(today(), -1)"}
	    file: sales-${yesterday}.csv
	"""
