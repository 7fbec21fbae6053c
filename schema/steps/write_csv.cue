package schema

#Kinds: {
	// Writes delimited text, compressed if the path ends in .gz or .zst, and passes the rows on.
	write_csv?: {
		#Output
		#Dataset
		#LocalTimes
		#Marks

		// One or more characters, or tab.
		separator: *"," | string
		// The character around cells that need it.
		quote: *"\"" | string
		// Which cells are quoted.
		quoting: *"needed" | "strings" | "all"
		// What ends a line.
		line_end: *"lf" | "crlf"
		// The text encoding, such as windows-1252. Left out, it is UTF-8.
		encoding?: string
		// Starts the file with a byte-order mark, by which Excel knows UTF-8.
		bom: *false | bool
		// Whether the first line names the columns.
		header: *true | bool
		// The text that stands for a null.
		null_text: *"" | string
		// Date and number masks, as field: mask.
		formats?: {[string]: string} @fields(keys)
		// How the parts of a dataset are compressed. Left out, they are not.
		compression?: "gzip" | "zstd"
		// Keeps the rows that the file or the dataset already has.
		append: *false | bool
		// Neutralises text that a spreadsheet would run as a formula. Left out, it is on if the step gets only rejects.
		escape_formulas?: bool
		// Writes the source's header and raw records, so that rejects can be corrected and loaded again.
		original: *false | bool @diff(no_columns)
	}
}

#StepExamples: write_csv: {
	show: "out/orders.csv"
	yaml: """
		- name: for_excel
		  from: orders
		  write_csv:
		    path: out/orders.csv
		    fields: [id, day, amount]
		    separator: ";"
		    decimal: ","
		    formats: {day: dd.MM.yyyy}
		"""
}
