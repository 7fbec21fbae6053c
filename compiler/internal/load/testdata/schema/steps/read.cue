package schema

// Reads a file.
#Kinds: read?: {
	// The file to read.
	path!:     string & !=""
	separator: *"," | string
	header:    *true | bool
	skip:      *0 | int & >=0 | #Param
	mode:      *"strict" | #Mode
	null_if: *[""] | [...string]
	tags: *[] | [...string]
	retry: {times: *3 | int & >=0}
	fields?: #Fields | [...#Fields]
}

#Mode: "strict" | "lenient" | "skip"

#Fields: [string]: string | {type!: string, trim: *false | bool}
