// Package bzip2 lets the readers of a binary that imports it read .bz2 files.
package bzip2

import (
	"compress/bzip2"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
)

func init() { inputs.Linked.Bzip2 = bzip2.NewReader }
