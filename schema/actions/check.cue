package schema

#ActionKinds: {
	// Asks a question, and takes on_true or on_false. An expression alone is short for that.
	check?: string | {
		// A condition over parameters, variables and earlier actions. Null counts as false.
		that!: string
		// The cause to report when it is false and there is no on_false.
		message?: string
	}
}
