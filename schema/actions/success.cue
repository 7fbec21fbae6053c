package schema

#ActionKinds: {
	// Ends a path, and forgives the failures that were met on it.
	success?: {}
}
