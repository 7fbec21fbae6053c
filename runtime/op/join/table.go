// Package join matches rows by key: with the rows of a lookup's source, with earlier rows of the same stream, or
// with the other side of a join. Each table lives in memory while the run has room, and on disk past that.
package join

import "github.com/sluice-etl/sluice/runtime/op/internal/hashed"

// Keys collects one key for each row of a block. A step gives all its keys in the same one of three ways:
//
//	keys.String(v, null)                // a single string
//	keys.Int(v, null)                   // a single int64
//	keys.Parts.Int(v, null); keys.End() // any number of fields, with the methods of a record.Encoder
//
// Null equals null, and nothing else.
type Keys = hashed.Keys
