package outputs

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// MaxFiles is the most files that one step may write.
const MaxFiles = 100_000

// Namer turns the values of a row into the path of its file.
type Namer struct {
	run      *engine.Run
	step     int
	template string
	holes    []spec.HoleKind
	types    []spec.Type
	// around holds the texts around the holes, with this run's parameters in them.
	around []string
}

// NewNamer expands the path of an output.
func NewNamer(run *engine.Run, step int, output spec.Output) *Namer {
	around := strings.Split(output.Path, spec.Hole)
	for i := range around {
		around[i] = run.Params.Expand(around[i])
	}
	return &Namer{run, step, output.Path, output.Holes, output.HoleTypes, around}
}

// String returns the path with a star for each hole.
func (n *Namer) String() string { return strings.Join(n.around, "*") }

// AppendKey appends the key of the file that some values choose. The key of a path without holes is empty.
func AppendKey(dst []byte, values ...string) []byte {
	for _, v := range values {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(v))), v...)
	}
	return dst
}

// Path returns the path of the file that has a key.
func (n *Namer) Path(key []byte) string {
	path := n.around[0]
	for i, after := range n.around[1:] {
		end := 4 + binary.LittleEndian.Uint32(key)
		path += placeOf(n.around, i).escape(string(key[4:end])) + after
		key = key[end:]
	}
	if path == Stdout && len(n.holes) > 0 {
		return "./" + path
	}
	return path
}

// Certain returns the keys of the files that are written even if no row goes to them.
func (n *Namer) Certain() [][]byte {
	if len(n.holes) == 0 {
		return [][]byte{nil}
	}
	if slices.Contains(n.holes, spec.FieldHole) {
		return nil
	}
	keys := make([][]byte, n.run.Copies(n.step))
	for _, hole := range n.holes {
		var names []string
		if hole == spec.PartitionHole {
			names = n.run.PartitionNames(n.step)
		}
		for i := range keys {
			name := strconv.Itoa(i)
			if names != nil {
				name = names[i]
			}
			keys[i] = AppendKey(keys[i], name)
		}
	}
	return keys
}
