package outputs

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// MaxFiles is the most files that one step may write.
const MaxFiles = 100_000

// NullName fills a hole whose value is null or empty.
const NullName = "_null"

// Namer turns the values of a row into the path of its file.
type Namer struct {
	run    *engine.Run
	step   int
	holes  []spec.HoleKind
	around []string
}

// NewNamer expands the path of an output.
func NewNamer(run *engine.Run, step int, output spec.Output) *Namer {
	around := strings.Split(output.Path, spec.Hole)
	for i := range around {
		around[i] = run.Expand(around[i])
	}
	return &Namer{run, step, output.Holes, around}
}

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
	for _, after := range n.around[1:] {
		end := 4 + binary.LittleEndian.Uint32(key)
		path += escape(string(key[4:end])) + after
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

// escape makes a value safe as part of a file name on any system. Percent-decoding gives it back.
func escape(value string) string {
	if value == "" {
		return NullName
	}
	var name []byte
	for i := 0; i < len(value); {
		r, size := utf8.DecodeRuneInString(value[i:])
		switch {
		case r < ' ', r == 0x7F, r == utf8.RuneError && size == 1, strings.ContainsRune(`%/\<>:"|?*`, r),
			(r == '.' || r == ' ') && (i == 0 || i == len(value)-1),
			i == 0 && r < utf8.RuneSelf && (value == NullName || isDeviceName(value)):
			name = fmt.Appendf(name, "%%%02X", value[i])
		default:
			name = append(name, value[i:i+size]...)
		}
		i += size
	}
	return string(name)
}

// isDeviceName reports whether the system reserves a name, as Windows does NUL.
func isDeviceName(name string) bool {
	return !strings.ContainsAny(name, `/\:`) && !filepath.IsLocal(name)
}
