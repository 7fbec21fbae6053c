package schema

#Kinds: {
	// Sets variables of the calling workflow from the one row that comes in, as name: expression. Without a row they are null.
	set_variables?: #Expressions
}
