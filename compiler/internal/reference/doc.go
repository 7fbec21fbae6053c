// Package reference holds only a test, which generates docs/reference from the schema and the compiler's tables, runs
// its examples, and fails if the pages are stale. With -update it writes them.
package reference
