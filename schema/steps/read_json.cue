package schema

#Kinds: {
	// Reads JSON Lines, or one array of objects. A field's column may be a path into nested objects.
	read_json?: {
		#Input
		#Marks
	}
}
