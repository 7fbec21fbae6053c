package outputs

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// MaxFiles is the most files that one step may write.
const MaxFiles = 100_000

// Namer turns the values of a row into the path of its file.
type Namer struct {
	run    *engine.Run
	step   int
	output spec.Output
	// around holds the texts around the holes, with this run's parameters in them.
	around []string
}

// NewNamer expands the path of an output.
func NewNamer(run *engine.Run, step int, output spec.Output) *Namer {
	around := strings.Split(output.Path, spec.Hole)
	for i := range around {
		around[i] = run.Params.Expand(around[i])
	}
	return &Namer{run, step, output, around}
}

// String returns the path with a star for each hole.
func (n *Namer) String() string { return strings.Join(n.around, "*") }

// AppendKey adds the value of the next hole to the key of a file. The key of a path without holes is empty.
func AppendKey(key []byte, value string) []byte {
	return append(binary.LittleEndian.AppendUint32(key, uint32(len(value))), value...)
}

// Path returns the path of the file that has a key.
func (n *Namer) Path(key []byte) string {
	path := n.around[0]
	for i, after := range n.around[1:] {
		end := 4 + binary.LittleEndian.Uint32(key)
		path += placeOf(n.around, i).escape(string(key[4:end])) + after
		key = key[end:]
	}
	if path == Stdout && len(n.output.Holes) > 0 {
		return "./" + path
	}
	return path
}

// FixedKeys returns the keys of the files that are written even if no row goes to them.
func (n *Namer) FixedKeys() [][]byte {
	if len(n.output.Holes) == 0 {
		return [][]byte{nil}
	}
	if slices.Contains(n.output.Holes, spec.FieldHole) {
		return nil
	}
	keys := make([][]byte, n.run.Copies(n.step))
	for _, hole := range n.output.Holes {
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

// The names for a null and an empty value. A value that looks like one of them is escaped.
const (
	nullName  = "@null"
	emptyName = "@empty"
)

// place is where a hole stands in the name of a file or folder, which decides how its values are escaped.
type place int

const (
	withinName place = iota
	startOfName
	afterKey // as in state=${row.state}
)

// placeOf returns the place of a path's hole, given the texts around its holes.
func placeOf(around []string, hole int) place {
	switch before := around[hole]; {
	case strings.HasSuffix(before, "="):
		return afterKey
	case before == "" && hole == 0, before != "" && os.IsPathSeparator(before[len(before)-1]):
		return startOfName
	}
	return withinName
}

// escape makes a value safe as part of a name on any system. No two values get the same text, and percent-decoding
// gives a value back.
func (p place) escape(value string) string {
	switch {
	case value == spec.NullValue && p == afterKey:
		return inputs.HiveNull
	case value == spec.NullValue:
		return nullName
	case value == "" && p != afterKey:
		return emptyName
	}
	var name []byte
	for i := 0; i < len(value); {
		r, size := utf8.DecodeRuneInString(value[i:])
		switch {
		case r < ' ', r == 0x7F, r == utf8.RuneError && size == 1, strings.ContainsRune(`%/\<>:"|?*=`, r),
			(r == '.' || r == ' ') && (i == 0 || i == len(value)-1),
			i == 0 && r < utf8.RuneSelf && p.reserves(value):
			name = fmt.Appendf(name, "%%%02X", value[i])
		default:
			name = append(name, value[i:i+size]...)
		}
		i += size
	}
	return string(name)
}

// reserves reports whether a value, written as it is, would mean something else to the system or to a reader.
func (p place) reserves(value string) bool {
	switch {
	case isDeviceName(value):
		return true
	case p == afterKey:
		return value == inputs.HiveNull || strings.EqualFold(value, "null") // DuckDB takes that for a null too
	case p == startOfName && value[0] == '_': // Spark and Arrow skip such names
		return true
	}
	return value == nullName || value == emptyName
}

// isDeviceName reports whether the system reserves a name, as Windows does NUL.
func isDeviceName(name string) bool {
	return !strings.ContainsAny(name, `/\:`) && !filepath.IsLocal(name)
}
