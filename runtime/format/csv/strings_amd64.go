//go:build !purego

package csv

import (
	"golang.org/x/sys/cpu"

	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/value"
)

// shortStrings is portableShortStrings, but may also leave a text that lies at the end of a page of memory.
func (s *style) shortStrings(into *[format.BatchRows]value.Short, texts []string) (left uint64) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 || len(texts) == 0 {
		return s.portableShortStrings(into, texts)
	}
	return shortStringsAVX2(s, into, texts)
}

//go:noescape
func shortStringsAVX2(s *style, into *[format.BatchRows]value.Short, texts []string) (left uint64)

func (s *style) copyLong(dst []byte, text string) (holds uint8) {
	if !cpu.X86.HasAVX2 {
		return s.portableCopyLong(dst, text)
	}
	return copyLongAVX2(s, &dst[0], text)
}

//go:noescape
func copyLongAVX2(s *style, dst *byte, text string) (holds uint8)
