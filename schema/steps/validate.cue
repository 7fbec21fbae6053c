package schema

#Kinds: {
	// Checks rows against rules. A null passes every rule but required.
	validate?: {
		// The rules. Every check of every rule is tried, in order.
		rules!: [#Rule, ...#Rule]
		// One reject record for the first failure, one for each failure, or one that joins them all.
		report: *"concatenate" | "first" | "all"
		// What joins fields, codes and descriptions under concatenate.
		separator: *"; " | string
	}
}

#Rule: {
	// The field to check. Only assert can do without.
	field?: string
	// The value must not be null.
	required?: bool
	// The value must be null.
	only_null?: bool
	// The value must convert to this type. min, max and one_of then compare in that type.
	type?: string
	// The mask by which type reads text.
	format?: string
	#Spelling

	// The fewest characters allowed.
	min_length?: int & >=0
	// The most characters allowed.
	max_length?: int & >=0
	// The lowest value allowed.
	min?: string
	// The highest value allowed.
	max?: string
	// The values allowed: a list, or a field of another step.
	one_of?: [string, ...string] | {
		// The step whose rows hold the values.
		source!: string
		// Its field. Left out, it has the name of the rule's field.
		field?: string
	}
	// The text may hold only the digits 0 to 9.
	digits_only?: bool
	// The text must start with this.
	starts_with?: string
	// The text must end with this.
	ends_with?: string
	// The text must not start with this.
	not_starts_with?: string
	// The text must not end with this.
	not_ends_with?: string
	// The whole text must match this regular expression (RE2 syntax).
	matches?: string
	// The whole text must not match this regular expression.
	not_matches?: string
	// An expression over the row that must not be false.
	assert?: string
	// The code of every failure of the rule. Left out, it is the check's name in upper case.
	code?: string
	// The words for every failure of the rule. They may hold ${row.FIELD}.
	description?: string
}
