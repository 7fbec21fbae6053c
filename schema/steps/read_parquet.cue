package schema

#Kinds: {
	// Reads Parquet files. Only the declared columns are decoded. A list, a map or a struct is read as JSON text.
	read_parquet?: {
		#Input
		#Nesting
		#Partitioned
		#Marks
	}
}

#StepExamples: read_parquet: {
	show: "archive"
	yaml: """
		- name: archive
		  read_parquet:
		    path: orders.parquet
		    fields: {id: int, amount: "decimal(8,2)"}
		"""
}
