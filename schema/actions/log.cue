package schema

#ActionKinds: {
	// Writes to the log. A text alone is short for message.
	log?: string | {
		// The text to log.
		message!: string
		// The level at which it is logged: ERROR, MINIMAL, BASIC, DETAILED, DEBUG or ROWLEVEL.
		level: *"BASIC" | string
	}
}
