package schema

#Kinds: {
	// Turns some fields into rows: one for each, in the order listed, even for a null. The other fields are repeated.
	unpivot?: {
		// The fields that become rows. They must have a type in common.
		fields!: #Names
		// The new field that takes the name of each.
		name: *"name" | string @fields(names)
		// The new field that takes its value.
		value: *"value" | string @diff(text) @fields(names)
	}
}

#StepExamples: unpivot: {
	show: "by_month"
	yaml: """
		- name: budget
		  rows:
		    fields: {sku: string, jan: int, feb: int}
		    values: [[bolt, 5, 7], [nut, 2, null]]
		- name: by_month
		  from: budget
		  unpivot: {fields: [jan, feb], name: month, value: amount}
		"""
}
