package outputs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// The names of what has no text. A value that is spelled like one of them is escaped.
const (
	nullName  = "@null"
	emptyName = "@empty"
	// hiveNull is what Hive, Spark, Arrow and DuckDB read as a null after "name=".
	hiveNull = "__HIVE_DEFAULT_PARTITION__"
)

// place is where a hole stands in the name of a file or folder, which decides how its values are spelled.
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
		return hiveNull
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
		return value == hiveNull || strings.EqualFold(value, "null") // DuckDB takes that for a null too
	case p == startOfName && value[0] == '_': // Spark and Arrow skip such names
		return true
	}
	return value == nullName || value == emptyName
}

// isDeviceName reports whether the system reserves a name, as Windows does NUL.
func isDeviceName(name string) bool {
	return !strings.ContainsAny(name, `/\:`) && !filepath.IsLocal(name)
}
