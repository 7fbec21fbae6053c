//go:build !amd64 || purego

package scan

import "unicode/utf8"

var kernels = []kernel{indexPortable}

func find(words []word, text []byte, separator string) { findPortable(words, text, separator) }

// ValidUTF8 is [utf8.Valid].
func ValidUTF8(text []byte) bool { return utf8.Valid(text) }
