package schema

#Kinds: {
	// Writes a Parquet file, and passes the rows on.
	write_parquet?: {
		#Output

		// How pages are compressed.
		compression: *"snappy" | "zstd" | "gzip" | "none"
	}
}
