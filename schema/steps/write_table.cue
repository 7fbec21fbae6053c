package schema

#Kinds: {
	// Loads a table within the run's transaction, and passes on the rows that it took.
	write_table?: {
		#InDatabase

		// The table. With ${row.FIELD} in it, each row goes to the table that its value names.
		table!: string @one_line()
		// What becomes of the rows that the table has: kept, deleted, or updated where the keys are equal.
		mode: *"append" | "replace" | "upsert"
		// The fields that identify a row: those that upsert compares, and the primary key of a table that is created.
		keys?: #Names
		// The fields to write. Left out, all are written.
		fields?: #Names @diff(columns)
		// The columns whose names are not those of their fields, as field: column.
		columns?: [string]: string
		// Creates a table that does not exist.
		create: *false | bool
		// Lets replace leave a table empty.
		allow_empty: *false | bool @diff(permit, flag)
		// Writes one table for each month of this date field, such as sales_202601.
		per_month?: string
		// Writes one table for each day of this date field, such as sales_20260131.
		per_day?: string
		// The months (2026-01), days (2026-01-31) or values whose tables may be written. Any other row is an error.
		only?: string | [string, ...string]
		// The most rows in one statement. Left out, it is 10000. It changes the speed, never the result.
		batch_size?: (int & >=1) | #Param
		// Commits after every so many rows, so that a failed run leaves some behind.
		commit_size?: (int & >=1) | #Param
		// Drops the rows that the table does not take, and counts them as filtered.
		ignore_errors: *false | bool @diff(permit, flag)
	}
}

#StepExamples: write_table: yaml: """
	- name: states_table
	  from: states
	  write_table: {connection: shop, table: states, mode: upsert, keys: [state], create: true}
	"""
