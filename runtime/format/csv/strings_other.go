//go:build !amd64 || purego

package csv

import (
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/value"
)

func (s *style) shortStrings(into *[format.BatchRows]value.Short, texts []string) (left uint64) {
	return s.portableShortStrings(into, texts)
}

func (s *style) copyLong(dst []byte, text string) (holds uint8) { return s.portableCopyLong(dst, text) }
