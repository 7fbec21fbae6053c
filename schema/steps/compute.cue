package schema

#Kinds: {
	// Adds or replaces fields, as name: expression. Each entry sees those before it.
	compute?: #Expressions
}
