package schema

#ActionKinds: {
	// Copies, moves or deletes files, or makes folders: one operation, or a list of them in order.
	files?: #FileOperation | [#FileOperation, ...#FileOperation] @diff(topic=destinations, list) @password(inside)
}

// An operation has exactly one of copy, move, delete and mkdir.
#FileOperation: {
	// The file or glob to copy.
	copy?: string
	// The file, folder or glob to move.
	move?: string
	// The file, folder or glob to delete.
	delete?: string
	// The folder to make, with those above it.
	mkdir?: string
	// Where a copy or move goes: a new name, or a folder if it is one or ends in /. Missing folders are made.
	to?: string
	// Lets a copy or move replace a file.
	overwrite: *false | bool
	// Succeeds even if the file does not exist, or the glob matches nothing.
	allow_missing: *false | bool @diff(text)
	// Lets delete remove a folder that is not empty.
	recursive: *false | bool
}

#ActionExamples: files: yaml: """
	- name: archive
	  files:
	    - {copy: orders.csv, to: "archive/${run.date}/"}
	    - {delete: "*.tmp", allow_missing: true}
	"""
