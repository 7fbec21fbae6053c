package schema

#Kinds: {
	// Writes a Parquet file or dataset, and passes the rows on.
	write_parquet?: {
		#Output
		#Dataset

		// How pages are compressed.
		compression: *"snappy" | "zstd" | "gzip" | "none"
		// Keeps the rows that the dataset already has. It needs partition_by.
		append: *false | bool
	}
}

#StepExamples: write_parquet: yaml: """
	- name: as_parquet
	  from: orders
	  write_parquet: {path: out/orders.parquet, compression: zstd}
	"""
