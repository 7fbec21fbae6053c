//go:build !amd64 || purego

package scan

import "unicode/utf8"

var kernels = []kernel{indexPortable}

func find(words []word, text []byte, separator string) { findPortable(words, text, separator) }

// ValidUTF8 is [utf8.Valid].
func ValidUTF8(text []byte) bool { return utf8.Valid(text) }

func markJSON(marks []uint32, text []byte, from int, all bool) int {
	return markJSONPortable(marks, text, from, all)
}

func appendRows(dst []byte, columns []Cells, tail string, from, to int) []byte {
	return appendRowsPortable(dst, columns, tail, from, to)
}

func findEscape(texts []string) (index, offset int) { return findEscapePortable(texts) }

func appendSized(dst []byte, texts *[64]string, places uint64) []byte {
	return appendSizedPortable(dst, texts, places)
}

func markBlanks(filled, odd, text []byte) { markBlanksPortable(filled, odd, text) }

func trimCells(m *Blanks, pairs *[128]uint32, records []Record, offset, width uint32) (empty uint64) {
	return trimCellsPortable(m, pairs, records, offset, width)
}
