package load

import (
	"time"

	"github.com/sluice-etl/sluice/compiler/diag"
)

// The limits of a definition.
const (
	maxBytes  = 10 << 20  // of a file, and of all its text once aliases are expanded
	maxValues = 1_000_000 // once aliases are expanded
	maxDepth  = 100
	maxErrors = 200 // reported by one reading or one check

	// Of evaluating CUE.
	maxTime   = 10 * time.Second
	maxMemory = 1 << 30
)

const (
	shrinkFix = "split it into several pipelines, and keep data in files of its own"
	depthFix  = "flatten it, and check that no alias or reference stands inside the value it names"
)

// A reporter adds errors to a list until there are more than anyone would read.
type reporter struct {
	diags  *diag.List
	errors int
}

func (r *reporter) errorf(pos diag.Pos, code diag.Code, format string, args ...any) *diag.Diagnostic {
	r.errors++
	if r.errors <= maxErrors {
		return r.diags.Errorf(pos, code, format, args...)
	}
	if r.errors == maxErrors+1 {
		r.diags.Errorf(pos, diag.TooLarge, "there are more than %d mistakes, and the rest are not shown", maxErrors).
			Fixf("correct these and check again")
	}
	return &diag.Diagnostic{}
}

// A budget stops a tree from growing past the limits, as a small file can make
// it do through aliases or references.
type budget struct {
	values, bytes int
	exceeded      bool
}

// spend accounts for one more value, and reports whether it fits.
func (b *budget) spend(pos diag.Pos, depth, bytes int, r *reporter) bool {
	b.values++
	b.bytes += bytes
	switch {
	case b.exceeded:
	case depth > maxDepth:
		reportTooDeep(pos, r)
	case b.values > maxValues:
		r.errorf(pos, diag.TooLarge, "the definition expands to more than %d values", maxValues).
			Fixf("repeat less through aliases and references, or " + shrinkFix)
	case b.bytes > maxBytes:
		r.errorf(pos, diag.TooLarge, "the definition expands to more than %d MiB", maxBytes>>20).
			Fixf("repeat less through aliases and references, or " + shrinkFix)
	default:
		return true
	}
	b.exceeded = true
	return false
}

func reportTooDeep(pos diag.Pos, r *reporter) {
	r.errorf(pos, diag.TooLarge, "the definition is nested more than %d deep", maxDepth).Fixf(depthFix)
}

func reportEmpty(f *file, r *reporter) {
	r.errorf(f.pos(0), diag.Syntax, "the definition is empty").Fixf("write one here, or start from `sluice init`")
}
