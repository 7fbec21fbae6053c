package value

import (
	"sync"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// knownFormats are those in which DB2, Oracle, Java and web servers write timestamps.
var knownFormats = []string{
	"yyyy-MM-dd-HH.mm.ss", "yyyy-MM-dd-HH.mm.ss.SSS", "yyyy-MM-dd-HH.mm.ss.SSSSSS", "yyyy-MM-dd-HH.mm.ss.SSSSSSSSS",
	"dd-MMM-yy hh.mm.ss a", "dd-MMM-yy hh.mm.ss.SSSSSS a", "dd-MMM-yy hh.mm.ss.SSSSSSSSS a",
	"dd-MMM-yy hh.mm.ss.SSSSSS a XXX", "dd-MMM-yy hh.mm.ss.SSSSSSSSS a XXX",
	"dd-MMM-yyyy hh.mm.ss a", "dd-MMM-yyyy hh.mm.ss.SSSSSS a", "dd-MMM-yyyy hh.mm.ss.SSSSSSSSS a",
	"EEE MMM dd HH:mm:ss z yyyy", "dd/MMM/yyyy:HH:mm:ss Z",
}

var knownMasks = sync.OnceValue(func() (masks []*DateMask) {
	for _, format := range knownFormats {
		masks = append(masks, MustDates(format, spec.Spelling{ExtraDigits: spec.TruncateDigits}))
	}
	return masks
})

// KnownFormat returns the format of a timestamp that is spelled as some well-known program does, or "".
func KnownFormat(text string) string {
	for i, mask := range knownMasks() {
		if _, fault := ParseTimestamp(text, mask, nil); fault == OK || fault == ForeignZone {
			return knownFormats[i]
		}
	}
	return ""
}
