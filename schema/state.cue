package schema

#Pipeline: {
	// Where the pipeline remembers what it has loaded, for incremental and only_new.
	state?: #State
}

#State: {
	// The database that holds it, which must be the one that the pipeline writes.
	connection?: string
	// Its table there, which the first run makes. Left out, it is sluice_state.
	table?: string @one_line()
	// The table's schema; in MySQL, its database. It may also stand before a dot in table.
	schema?: string
	// The folder that holds it, local or at s3://, for a pipeline that writes no table.
	path?: string @one_line() @password(inside)
	// What tells it from other states in the same place. Left out, it is the pipeline's name.
	name?: string @one_line()
	// Seconds to wait for another run that holds it. With 0 the second run fails at once.
	lock_timeout: *60 | (int & >=0 & <=86400)
} @diff(topic=destinations)

#Incremental: {
	// The field that grows as rows are added or changed: an int, a date or a timestamp. A null in it is a row error.
	by!: string
	// The fields that identify a row. It may be left out only if by is an int that no two rows share.
	key?: #Names
	// How far before the mark to look for rows that came late: such as 10m, 2h or 3d, or for an int a number.
	lookback?: string
	// The least value that the first run reads. Left out, it reads all.
	start?: string
	// A range to read in place of what is new, leaving the mark alone. With both ends empty the run is a usual one.
	backfill?: {
		// The least value to read, usually a ${parameter} that is empty by default.
		from?: string
		// The first value that is left out.
		until?: string
	}
}

#OnlyNew: {
	// Reads only the files that no earlier run has loaded. It needs the pipeline's state.
	only_new: *false | bool @diff(text)
	// What becomes of a file that has changed since it was loaded: the run fails, reads all of it again, or skips it.
	on_change: *"fail" | "reload" | "skip" @diff(permit, levels="fail < reload skip")
}
