// Package sluice carries the runtime's source inside the compiler, so that the two always match and the compiler
// works far from its checkout. It is at the module's root because embedding cannot reach a parent folder.
package sluice

import (
	"embed"
	"io/fs"
)

//go:embed go.mod go.sum runtime
var source embed.FS

// Source returns go.mod, go.sum and the runtime folder.
func Source() fs.FS { return source }
