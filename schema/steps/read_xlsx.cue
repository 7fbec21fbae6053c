package schema

#Kinds: {
	// Reads one sheet of an Excel workbook. The header is found as in read_csv.
	read_xlsx?: {
		#Input
		#Heading
		#Marks

		// The sheet's name. Left out, it is the first.
		sheet?: string
		// What a row is that reads like the header. Left out, it is skipped, but fails the run where that could be wrong.
		repeated_header?: "skip" | "keep"
	}
}
