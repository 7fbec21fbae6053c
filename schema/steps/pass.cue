package schema

#Kinds: {
	// Passes rows on unchanged. It joins branches, or ends one on purpose.
	pass?: {}
}
