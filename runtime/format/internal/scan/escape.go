package scan

// escapeLetters holds the letter that follows the backslash, for the characters that have one.
var escapeLetters = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// AppendEscaped appends the content of a JSON string.
func AppendEscaped(dst []byte, text string) []byte {
	for {
		index, at := FindEscape([]string{text})
		if index > 0 {
			return append(dst, text...)
		}
		c := text[at]
		dst, text = append(dst, text[:at]...), text[at+1:]
		if letter := escapeLetters[c]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
}

// AppendString appends a JSON string, in its quotes.
func AppendString(dst []byte, text string) []byte {
	return append(AppendEscaped(append(dst, '"'), text), '"')
}
