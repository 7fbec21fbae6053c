package schema

#ActionKinds: {
	// Runs SQL in one transaction.
	sql?: {
		// A name from connections.
		connection!: string
		// A statement, or a list of them. Each ${name} is sent as a bound value, and is never read as SQL.
		statements!: string | [string, ...string] @password(inside)
		// If false, each statement commits by itself, as VACUUM must.
		transaction: *true | bool
	} @diff(topic=destinations)
}

#ActionExamples: sql: yaml: """
	- name: note_the_run
	  sql:
	    connection: shop
	    statements:
	      - CREATE TABLE IF NOT EXISTS runs (day TEXT)
	      - INSERT INTO runs VALUES (${run.date})
	"""
