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

#StepExamples: read_xlsx: yaml: """
	- name: workbook
	  read_xlsx:
	    path: orders.xlsx
	    sheet: Orders
	    fields:
	      order_id: int
	      zip: string
	"""
