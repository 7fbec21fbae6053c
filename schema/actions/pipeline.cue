package schema

#ActionKinds: {
	// Runs a pipeline, which is compiled into the same binary. A path alone is short for file.
	pipeline?: string | #Call
}
