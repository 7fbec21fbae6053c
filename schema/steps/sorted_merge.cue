package schema

#Kinds: {
	// Merges sorted inputs, or the copies of a sort, into one sorted stream. Ties go to the earlier input.
	sorted_merge?: {
		// The keys by which every input is sorted.
		by!: #SortKeys
	}
}
