package schema

#ActionKinds: {
	// Runs a program, with no shell, and succeeds if it exits 0. Its output is logged. A list alone is short for args.
	command?: [string, ...string] | {
		// The program, and then each of its arguments.
		args!: [string, ...string] @short() @password(command_line)
		// The folder to run it in.
		dir?: string
		// Environment variables, on top of the binary's own.
		env?: [string]: string
	} @diff(topic=destinations) @password(inside, by_name)
}

#ActionExamples: command: yaml: """
	- name: compress
	  command: [gzip, -k, events.json]
	"""
