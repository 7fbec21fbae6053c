package schema

// A fragment holds steps that pipelines share. A use step stands for them.
#Fragment: {
	#FragmentHead

	// Where the bad rows of every step without its own on_error go. Those steps share its limits.
	on_error?: #OnError
	// The steps. Unless the first is a source, it takes the caller's rows, which any step can also name as input.
	steps!: [#Step, ...#Step]
}

#FragmentHead: {
	// The version of the language: 1.
	version!: 1
	// The fragment's name.
	fragment!: #Name
	// What the fragment is for.
	description?: string
	// What a caller passes, as name: type.
	args?: [string]: string | #Argument
	// The step whose rows go on to the caller's next. Left out, it is the one in which the main rows end.
	output?: string
}

#Argument: {
	// field or step, for the name of one of the caller's; or the type of a value, which is then used as ${name}.
	type!: string @short()
	// What it stands for if the caller passes nothing.
	default?: string
	// What the argument means.
	description?: string
}

// Functions for expressions, by name.
#Functions: {[string]: #Function} @diff(ignore)

#Function: {
	// What the function is for.
	description?: string
	// The arguments in order, as name: type. For a function in Go, only those whose Go type leaves it open.
	args?: {[string]: string} | [...{[string]: string}]
	// The expression that a call stands for. It sees the arguments, and no field.
	is?: string @diff(expression)
	// In place of is: a function in Go, as FOLDER.Name. The folder's path starts at that of this file.
	go?: string
	// The type of a Go function's result where Go leaves it open, or those of a struct's fields, as name: type.
	returns?: string | {[string]: string}
}
