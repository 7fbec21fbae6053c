package schema

#Kinds: {
	// Passes on the rows for which a condition is true. A plain expression is short for where.
	filter?: string | {
		// The condition. A null counts as false.
		where!: string
		// The step that receives the other rows. Left out, they are counted as filtered.
		else?: string
	}
}
