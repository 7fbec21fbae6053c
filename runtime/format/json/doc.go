// Package json reads and writes JSON Lines and arrays of objects.
//
// A [Reader] first finds where records start and end, and parses each only when its [cursor] reaches it, so no tree
// is ever built. A line feed always ends a record of JSON Lines, so the workers read and cut a regular file at the same
// time. Arrays, pipes and compressed files are cut by one worker at a time, and still parsed by all.
//
// The parser guesses that each key is followed by the one that followed it last time, with the same spacing. When
// that is right, a key costs two comparisons of words.
package json
