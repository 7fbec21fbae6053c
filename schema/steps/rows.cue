package schema

#Kinds: {
	// Gives rows that are written in the definition.
	rows?: {
		// The fields of each row. With none, "values: [[]]" gives a row to compute on.
		fields!: #Fields
		// The rows, each a list in the order of fields, or a map in which a missing field is null.
		values!: [...([...(string | null)] | {[string]: string | null})]
		// Gives the rows this many times over.
		repeat?: (int & >=0) | #Param
		// Declares the order of the rows, which sorted_merge needs. A row out of order is an error.
		sorted_by?: #SortKeys
	}
}

#StepExamples: rows: {
	show: "rates"
	yaml: """
		- name: rates
		  rows:
		    fields: {currency: string, rate: "decimal(6,4)"}
		    values:
		      - [EUR, 1]
		      - {currency: GBP, rate: 1.17}
		"""
}
