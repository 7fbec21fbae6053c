package schema

#Kinds: {
	// Reads Parquet files. Only the declared columns are decoded.
	read_parquet?: {
		#Input
		#Marks
	}
}
