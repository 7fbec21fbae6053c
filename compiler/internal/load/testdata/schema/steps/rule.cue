package schema

#Kinds: rule?: #Rule

// Tests a field.
#Rule: {
	matches?: string
	message?: string
	value?:   _
	any_of?: [...#Rule]
	limit?: {min!: int} | {max!: int, strict: *false | bool}
}
