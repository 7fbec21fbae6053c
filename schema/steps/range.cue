package schema

#Kinds: {
	// Gives a row for each of some evenly spaced numbers or dates, up to 1,000,000,000.
	range?: {
		// The name of the one field.
		field!: string @fields(names)
		// Its type: int, date, or a decimal of up to 18 digits.
		type: *"int" | string @diff(type)
		// The first value. A date is written as yyyy-MM-dd.
		from!: string @diff(text)
		// The end, which is given too if a step lands on it.
		to?: string @diff(text)
		// In place of to, an end that is never given.
		before?: string @diff(text)
		// The distance between two values, which may be negative. For dates it is in days, or has a unit: "2 weeks",
		// "1 month" or "1 year".
		step: *"1" | string @diff(text)
	}
}

#StepExamples: range: {
	show: "month_ends"
	yaml: """
		- name: month_ends
		  range: {field: day, type: date, from: 2026-01-31, before: 2026-05-01, step: 1 month}
		"""
}
