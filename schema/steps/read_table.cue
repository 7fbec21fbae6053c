package schema

#Kinds: {
	// Reads a table in the order of its primary key, or the result of a query.
	read_table?: {
		#InDatabase

		// The table or view.
		table?: string
		// SQL, in place of table. Each ${name} in it is sent apart, as a bound parameter.
		query?: string
		// The write_table steps whose rows it sees. With [] it sees the table as it was before the run.
		after?: string | [...string]
		// The fields to read. Other columns are ignored.
		fields!: #Fields
		// Declares the order of the rows, which sorted_merge needs. A row out of order is an error.
		sorted_by?: #SortKeys
	}
}
