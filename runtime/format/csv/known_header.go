package csv

import (
	"slices"

	"github.com/sluice-etl/sluice/runtime/format/internal/scan"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// knownHeader is a header, and all that it was worked out from. That takes longer than to read a few hundred rows, and
// most files of a reader have the same. It never changes.
type knownHeader struct {
	candidate
	// text has its line end.
	text     string
	dialects []scan.Dialect
	footer   int
}

// recallHeader is tryHeader for a line of some size.
func (p *probe) recallHeader(fields []spec.Field, dialects []scan.Dialect, size int) (candidate, error) {
	k := p.known
	if k == nil || k.text != string(p.ahead[:size]) || k.footer != p.footer || !slices.Equal(k.dialects, dialects) ||
		!k.IsFor(fields) {
		return p.tryHeader(fields, dialects)
	}
	again := k.candidate
	again.line = p.line
	return again, nil
}

// remember keeps a header, unless one of the dialects would read on into the lines below it.
func (p *probe) remember(header candidate, dialects []scan.Dialect, text string) {
	for _, d := range dialects {
		p.index.BuildExact([]byte(text), d, 1)
		if len(p.index.Breaks) == 0 {
			return
		}
	}
	p.known = &knownHeader{header, text, dialects, p.footer}
}
