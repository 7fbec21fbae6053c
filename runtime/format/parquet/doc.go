// Package parquet reads and writes Parquet files.
//
// Blocks must pass a phase in order, so the reader does not give each worker a row group. It lays the pages of the
// declared columns out as spans, hands those out block by block, and lets any worker decode any page: first those
// that its own block needs, and then, rather than wait for another worker, those of the row groups ahead.
//
// The writer cuts row groups by the rows alone, and encodes several at once, so that the bytes of a file depend
// neither on the threads nor on the size of blocks.
package parquet
