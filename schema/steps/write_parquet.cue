package schema

#Kinds: {
	// Writes a Parquet file, and passes the rows on.
	write_parquet?: {
		#Output

		// How pages are compressed.
		compression: *"snappy" | "zstd" | "gzip" | "none"
	}
}

#StepExamples: write_parquet: yaml: """
	- name: as_parquet
	  from: orders
	  write_parquet: {path: out/orders.parquet, compression: zstd}
	"""
