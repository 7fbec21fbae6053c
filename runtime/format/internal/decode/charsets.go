package decode

import (
	"golang.org/x/text/encoding"

	"github.com/sluice-etl/sluice/runtime/engine"
)

// Charsets finds an encoding by name. It is charset.Lookup, or nil where no encoding is declared.
type Charsets func(name string) (encoding.Encoding, error)

// Find returns nil for UTF-8, and refuses the run if the name is unknown.
func (lookup Charsets) Find(run *engine.Run, step int, name string) encoding.Encoding {
	if name == "" {
		return nil
	}
	found, err := lookup(name)
	if err != nil {
		run.Refuse(step, err)
	}
	if found == encoding.Nop {
		return nil
	}
	return found
}
