package schema

#Kinds: {
	// Checks rows against rules. A null passes every rule but required.
	validate?: {
		// The rules. Every check of every rule is tried, in order. A name stands for rules that the project shares.
		rules!: [#Rule | string, ...#Rule | string] | string @diff(each=rule, by="field code") @shared(from=rules)
		// One reject record for the first failure, one for each failure, or one that joins them all.
		report: *"concatenate" | "first" | "all"
		// What joins fields, codes and descriptions under concatenate.
		separator: *"; " | string
	} @diff(topic=tightened)
}

#Rule: {
	// The field to check. Only assert can do without.
	field?: string @diff(ignore) @fields(names)
	// The value must not be null.
	required?: bool @diff(demand, flag)
	// The value must be null.
	only_null?: bool @diff(demand, flag)
	// The value must convert to this type. min, max and one_of then compare in that type.
	type?: string @diff(demand, type)
	// The mask by which the text is converted to type.
	format?: string @one_line()
	#Spelling

	// The fewest characters allowed.
	min_length?: int & >=0 @diff(demand, limit)
	// The most characters allowed.
	max_length?: int & >=0 @diff(ceiling, limit)
	// The lowest value allowed.
	min?: string @diff(demand, limit)
	// The highest value allowed.
	max?: string @diff(ceiling, limit)
	// The values allowed: a list, or a field of another step.
	one_of?: [string, ...string] | {
		// The step whose rows hold the values.
		source!: string @diff(demand, steps)
		// Its field. Left out, it has the name of the rule's field.
		field?: string @fields(names)
	} @diff(set)
	// The text may hold only the digits 0 to 9.
	digits_only?: bool @diff(demand, flag)
	// The text must start with this.
	starts_with?: string @diff(demand)
	// The text must end with this.
	ends_with?: string @diff(demand)
	// The text must not start with this.
	not_starts_with?: string @diff(demand)
	// The text must not end with this.
	not_ends_with?: string @diff(demand)
	// The whole text must match this regular expression (RE2 syntax).
	matches?: string @one_line() @diff(demand)
	// The whole text must not match this regular expression.
	not_matches?: string @one_line() @diff(demand)
	// An expression over the row that must not be false.
	assert?: string @diff(demand, expression)
	// The code of every failure of the rule. Left out, it is the check's name in upper case.
	code?: string
	// The description of every failure of the rule. It may hold ${row.FIELD}.
	description?: string
}

#StepExamples: validate: {
	show: "bad_orders"
	yaml: """
		- name: checked
		  from: orders
		  validate:
		    rules:
		      - {field: amount, required: true, min: 5}
		      - {field: state, one_of: {source: states}}
		  on_error: {to: bad_orders, max_errors: 10}
		- name: bad_orders
		  select: [id, error_codes, error_descriptions]
		"""
}
