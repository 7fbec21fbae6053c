// Package value reads, writes and computes with Sluice's eight types.
//
//	string        string, in UTF-8
//	int           int64
//	float         float64, never NaN or infinite
//	decimal(p,s)  the number times 10^s: an int64 up to 18 digits, else an Int128
//	bool          bool
//	date          int64, days since 1970-01-01, in the years 1 to 9999
//	timestamp     int64, microseconds since 1970-01-01 00:00 UTC, in the same years
//	bytes         string
//
// A Fast function reads only the commonest spelling of a type, and a Parse function all that a [Notation] or a
// [DateMask] allows. Append functions write values. The rest are what the functions of expressions compile to.
//
// Nulls are the caller's business. Whatever can fail returns a [Fault], and neither success nor
// failure allocates, except for advice that quotes a format.
//
// The compiler reads the signatures of the functions that expressions call, so they follow one
// pattern: an optional *Arena, an optional *Zone, the operands, then compile-time constants as
// int. A second result is a Fault.
//
// The Append functions store whole words, and may overwrite spare capacity past what they return.
package value
