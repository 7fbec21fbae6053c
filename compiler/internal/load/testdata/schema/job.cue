package schema

// A small language that uses every convention of the real one.
#Job: {
	version: 1

	// What the job is called.
	name!: #Name
	params?: [string]: string | null | {default?: string, secret: *false | bool}
	steps!: [#Step, ...#Step]
}

// A name of letters, digits and underscores. It is used in reports.
#Name: =~"^\\w+$"

#Param: =~"\\$\\{"

#Step: {
	#Kinds
	from?:   string | [...string]
	copies?: (int & >=1) | "auto" | #Param
	on_error?: {
		to!:          string
		max_percent?: number & >=0 & <=100
	}
}

#Kinds: pass?: {}
