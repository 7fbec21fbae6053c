package schema

// Fields in order, as name: type. CUE does not keep the order of a map that it unifies, so a list of one-key maps also works.
#Fields: {[string]: string | #Field} | [...{[string]: string | #Field}] @diff(ordered)

#Field: {
	// string, int, float, decimal(p,s), bool, date, timestamp or bytes.
	type!: string @short() @diff(type)
	// The column's name in the file, if it is not the field's. In JSON, a path such as customer.address.city.
	column?: string
	// The column's number from 1. Without a header it is, if left out, the one after the field before. With one, it
	// chooses among columns of the same name.
	position?: int & >=1 & <=10000
	// A date or number mask such as dd/MM/yyyy, which every value must then follow.
	format?: string @one_line()
	#Spelling

	// Lets a file lack the column. The field is then null, or its default.
	optional: *false | bool @diff(permit, flag)
	// Makes a null an error.
	required: *false | bool @diff(demand, flag)
	// Texts that mean null, such as N/A.
	null_if?: string | [...string]
	// The value that replaces a null.
	default?: string
	// The white space that a string loses. Left out, it is both sides, but nothing inside quotes.
	trim?: "none" | "left" | "right" | "both"
	// In read_json, makes a string the JSON text of its value: a JSON string then keeps its quotes.
	as_json: *false | bool
}

// Expressions in order, as name: expression, or a list of one-key maps.
#Expressions: {[string]: string | null} | [...{[string]: string | null}] @diff(ordered, expression)

// One field or a list of them.
#Names: string | [...string]

// Fields, each a name or a pair {name here: name in the other step}.
#Pairs: string | [...(string | {[string]: string})] @diff(pairs)

// Sort keys, each a field followed by any of: asc, desc, ignore_case, nulls first, nulls last.
#SortKeys: string | [string, ...string] @diff(sort_keys)

#Input: {
	// A file, a folder, a glob (** crosses folders), - for standard input, or a list of them.
	path!: string | [string, ...string] @one_line() @password(inside)
	// How the files are packed. Left out, each name decides: .gz, .zst, .bz2 or .zip.
	compression?: "none" | "gzip" | "zstd" | "bzip2" | "zip"
	// A glob for the files to read in a zip archive. Left out, the archive must hold one.
	member?: string
	// The fields to read.
	fields!: #Fields
	// What a column that no field reads leads to: nothing, a warning, or the end of the run.
	other_columns: *"ignore" | "warn" | "fail" @diff(permit, levels="fail < warn < ignore")
	// Permits a glob that matches nothing, and a file of no bytes.
	allow_empty: *false | bool @diff(permit, flag)
	// The time zone of timestamps that name none, if it is not the pipeline's.
	timezone?: string
	// Declares the order of the rows, which sorted_merge needs. A row out of order is an error.
	sorted_by?: #SortKeys
	#Locale
}

#Marks: {
	// The decimal mark of numbers.
	decimal?: "." | ","
	// The mark between groups of thousands.
	grouping?: string
}

#Locale: {
	// The language of the names of months and days, such as de or fr, if it is not the pipeline's.
	locale?: string
}

#Spelling: {
	#Marks
	#Locale

	// What becomes of the decimal places that a decimal or a timestamp cannot hold. Left out, they are an error.
	extra_digits?: "truncate" | "round" @diff(permit)
	// Which of the two is meant by a time that the clocks show twice. Left out, it is an error.
	repeated_hour?: "earlier" | "later"
	// The earliest year that yy in the format stands for. Left out, it is 1969.
	first_year?: int & >=1 & <=9900
}

#Heading: {
	// Whether the file names its columns. If not, fields go by position.
	header: *true | bool
	// Lines to pass over first. A title above the header is skipped without it.
	skip: *0 | (int & >=0)
	// Lines to drop from the end of each file, such as a total. Blank ones do not count. Left out, a last row that looks like a total fails the run.
	footer?: int & >=0 & <=1000
	// Records to pass over below the header, such as a row of units.
	skip_after_header?: int & >=0 & <=20
	// What a line is that reads like the header. Left out, it is skipped, but fails the run where a row could read the same.
	repeated_header?: "skip" | "keep"
}

#Output: {
	// The file, or - for standard output. ${run.partition}, ${run.copy} and ${row.FIELD} give one file each.
	path!: string @one_line() @password(inside)
	// Whether to remove the files that the path could name, and that this run did not write. It is required where the set of files can differ between runs.
	stale_files?: "keep" | "delete"
	// The fields to write, in order. Left out, all are written.
	fields?: #Names @diff(columns)
}

#LocalTimes: {
	// The time zone in which timestamps are written, if it is not the pipeline's.
	timezone?: string
	#Locale
}
