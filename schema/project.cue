package schema

// What the definitions of a project share. It stands in sluice-project.yaml, in their folder or one above it.
#Project: {
	// The version of the language: 1.
	version!: 1 @diff(ignore)
	// What the project is for.
	description?: string @diff(ignore)
	// Parameters that a definition gets if it uses them and does not declare them itself.
	params?: [string]: null | string | #Parameter
	// Databases, by name.
	connections?: [string]: #Connection
	// Named ways to spread rows over the copies of a step by their key.
	partition_schemas?: [string]: #PartitionSchema
	// Functions that a definition gets if it calls them and does not declare them itself.
	functions?: #Functions
	// Lists of fields, by name. A source takes one as fields: NAME.
	fields?: {[string]: {[string]: string | #Field} | [...{[string]: string | #Field}]} @diff(ignore)
	// Lists of a validator's rules, by name. A validate step takes one as rules: NAME.
	rules?: {[string]: [#Rule, ...#Rule]} @diff(ignore)
	// Named settings, which -r chooses.
	run_configs?: [string]: {
		// The value of --threads.
		threads?: int & >=1 & <=1024
		// The value of --row-set-size.
		row_set_size?: int & >=1 & <=1000000000
		// The value of --memory.
		memory?: #Size
	}
}

// a size with its unit, such as 256MiB or 2GB
#Size: =~"^(?i)[0-9]+(\\.[0-9]+)? ?(B|[KMGT]i?B?)$"
