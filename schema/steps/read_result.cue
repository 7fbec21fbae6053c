package schema

#Kinds: {
	// Gives the result rows of an earlier action of the calling workflow. Outside a workflow there are none.
	read_result?: {
		// The fields to read.
		fields!: #Fields
	}
}
