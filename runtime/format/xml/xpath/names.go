package xpath

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// SplitName takes a name apart at its colon, and reports whether it is a name at all.
func SplitName(name string) (prefix, local string, ok bool) {
	prefix, local, prefixed := strings.Cut(name, ":")
	if !prefixed {
		return "", name, IsName(name)
	}
	return prefix, local, IsName(prefix) && IsName(local)
}

// IsName reports whether a text is a name without a colon, by the fifth edition of XML 1.0.
func IsName(text string) bool {
	for i, r := range text {
		if !unicode.Is(nameStarts, r) && (i == 0 || !unicode.Is(nameRests, r)) {
			return false
		}
	}
	return text != "" && utf8.ValidString(text)
}

var (
	nameStarts = table('A', 'Z', '_', '_', 'a', 'z', 0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x2FF, 0x370, 0x37D, 0x37F, 0x1FFF,
		0x200C, 0x200D, 0x2070, 0x218F, 0x2C00, 0x2FEF, 0x3001, 0xD7FF, 0xF900, 0xFDCF,
		0xFDF0, 0xFFFD, 0x10000, 0xEFFFF)
	nameRests = table('-', '.', '0', '9', 0xB7, 0xB7, 0x300, 0x36F, 0x203F, 0x2040)
)

// table takes the first and the last character of each range.
func table(bounds ...uint32) *unicode.RangeTable {
	t := new(unicode.RangeTable)
	for i := 0; i < len(bounds); i += 2 {
		t.R32 = append(t.R32, unicode.Range32{Lo: bounds[i], Hi: bounds[i+1], Stride: 1})
	}
	return t
}
