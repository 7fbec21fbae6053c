package schema

#Kinds: {
	// Reads a table in the order of its primary key, or the result of a query.
	read_table?: {
		#InDatabase

		// The table or view.
		table?: string @one_line()
		// SQL, in place of table. Each ${name} in it is sent as a bound parameter, and is never read as SQL.
		query?: string @sql()
		// The write_table steps whose rows it sees. With [] it sees the table as it was before the run.
		after?: string | [...string] @diff(steps)
		// The fields to read. Other columns are ignored.
		fields!: #Fields
		// Reads only the rows that no earlier run has loaded. It needs the pipeline's state.
		incremental?: #Incremental
		// Declares the order of the rows, which sorted_merge needs. A row out of order is an error.
		sorted_by?: #SortKeys
	}
}

#StepExamples: read_table: {
	show: "stored"
	yaml: """
		- name: stored
		  read_table:
		    connection: shop
		    query: SELECT id, amount FROM orders WHERE state = 'CA' ORDER BY id
		    fields: {id: int, amount: "decimal(8,2)"}
		"""
}
