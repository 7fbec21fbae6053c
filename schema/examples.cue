package schema

// Every kind has an example, in its own file. The reference runs each, and shows it with its real result.
#StepExamples: [string]:   #Example
#ActionExamples: [string]: #Example

#Example: {
	// A list of actions, or of steps. Those may read from the steps orders and states, and their names must be new.
	yaml!: string
	// The step whose rows the reference shows, or the path, with a /, of a file that the example writes.
	show?: string
	// Files that the example reads, as name: text.
	files?: [string]: string
}
