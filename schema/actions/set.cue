package schema

#ActionKinds: {
	// Sets variables in order, as name: text. A list of one-key maps also works.
	set?: #Assignments | [...#Assignments]
}

#Assignments: [string]: string | {
	// An expression, in place of a text. The variable takes its type.
	compute!: string
}
