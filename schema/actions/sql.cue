package schema

#ActionKinds: {
	// Runs SQL in one transaction.
	sql?: {
		// A name from connections.
		connection!: string
		// A statement, or a list of them. Each ${name} is sent as a bound value, and is never read as SQL.
		statements!: string | [string, ...string]
		// If false, each statement commits by itself, as VACUUM must.
		transaction: *true | bool
	}
}
