package schema

#Kinds: {
	// Writes one sheet of an Excel workbook, and passes the rows on. Steps with the same path share the workbook.
	write_xlsx?: {
		#Output

		// The sheet's name.
		sheet: *"Sheet1" | string @one_line()
		// Excel's number and date formats, as field: format. "@" writes any field as text.
		formats?: {[string]: string} @fields(keys)
		// Gives each column of the header a button that sorts and filters.
		filter: *false | bool
	}
}

#StepExamples: write_xlsx: yaml: """
	- name: as_workbook
	  from: orders
	  write_xlsx:
	    path: out/report.xlsx
	    sheet: Orders
	    formats: {day: d mmm yyyy, amount: "$#,##0.00"}
	    filter: true
	"""
