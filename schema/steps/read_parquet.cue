package schema

#Kinds: {
	// Reads Parquet files. Only the declared columns are decoded.
	read_parquet?: {
		#Input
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
