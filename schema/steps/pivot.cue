package schema

#Kinds: {
	// Gives one row for each distinct key, in order of first appearance, with a field for each value of a column.
	pivot?: {
		// The key fields. With none there is exactly one row, even for no input.
		by?: #Names
		// The field whose values become fields.
		column!: string @diff(text) @fields(names)
		// Up to 1,000 values, each alone or as {name of its field: value}. Any other is a row error, even a null.
		values!: [...(string | null | {[string]: string | null})] @diff(text) @fields(keys)
		// What each of those fields holds: an expression over aggregates of the rows with its value, such as sum(amount).
		aggregate!: string @diff(expression)
	}
}

#StepExamples: pivot: {
	show: "side_by_side"
	yaml: """
		- name: sold
		  rows:
		    fields: {sku: string, month: string, amount: int}
		    values: [[bolt, jan, 5], [nut, jan, 2], [bolt, feb, 3], [bolt, feb, 4]]
		- name: side_by_side
		  from: sold
		  pivot: {by: [sku], column: month, values: [jan, feb], aggregate: sum(amount)}
		"""
}
