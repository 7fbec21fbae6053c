package schema

#Kinds: {
	// Reads delimited text. Columns are bound by name, and .gz and .zst files are decompressed.
	read_csv?: {
		#Input
		#Heading
		#Marks

		// One ASCII character, or tab. Left out, it is the one of , ; tab | under which the header appears.
		separator?: string
		// The character around cells that hold separators or line ends; none if there is no such character.
		quote: *"\"" | string
		// A character that makes the next one plain text, such as a backslash. A doubled quote needs none.
		escape?: string
		// Lines that start with this character are skipped.
		comment?: string
		// The text encoding, such as windows-1252. Left out, it is UTF-8, or what a byte-order mark says.
		encoding?: string
		// Reads "" as an empty string. A cell with nothing in it is null either way.
		keep_empty: *false | bool
	}
}
