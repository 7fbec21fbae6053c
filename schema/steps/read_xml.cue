package schema

#Kinds: {
	// Reads the elements of XML documents as rows. A field's column is a path from the row, such as @id or ../Customer/Name.
	read_xml?: {
		#Input
		#Marks

		// The path from the root to the elements that are the rows, such as /Invoices/Invoice/Line.
		rows!: string @one_line()
		#EmptyParents

		// The prefixes that paths use, as prefix: namespace. An element that is named without one matches in any namespace.
		namespaces?: [string]: string
		// The text encoding, if it is not the one that the files declare.
		encoding?: string
		// Reads an element or an attribute with no text as an empty string. One that is missing or nil is null either way.
		keep_empty: *false | bool
	}
}

#StepExamples: read_xml: {
	show: "invoice_lines"
	files: "invoices.xml": """
		<Invoices>
		  <Invoice id="A-1">
		    <Line><sku>pen</sku><price currency="EUR">1.20</price></Line>
		    <Line><sku>ink</sku><price currency="EUR">7.95</price></Line>
		  </Invoice>
		</Invoices>

		"""
	yaml: """
		- name: invoice_lines
		  read_xml:
		    path: invoices.xml
		    rows: /Invoices/Invoice/Line
		    fields:
		      invoice: {type: string, column: ../@id}
		      sku: string
		      price: decimal(8,2)
		      currency: {type: string, column: price/@currency}
		"""
}
