package scan

import "unsafe"

// ValidString is [ValidUTF8], which only reads its bytes, for a string.
func ValidString(text string) bool {
	return ValidUTF8(unsafe.Slice(unsafe.StringData(text), len(text)))
}
