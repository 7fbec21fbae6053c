package schema

#Kinds: {
	// Reads one sheet of an Excel workbook. The header is found as in read_csv.
	read_xlsx?: {
		#Input
		#Heading
		#Marks

		// The sheet's name. Left out, it is the first.
		sheet?: string
	}
}
