package postgres

import (
	"context"
	"regexp"
	"strings"

	"github.com/sluice-etl/sluice/runtime/database/driver"
	"github.com/sluice-etl/sluice/runtime/spec"
)

const uuidOID = 2950

// printedUUID is the one way in which the server spells a uuid.
var printedUUID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func search(_ context.Context, _ driver.Session, _ driver.Query, c *driver.Column, t spec.Type) (driver.Search, error) {
	s := driver.Search{Operand: driver.Quote(c.Name)}
	if t.Kind == spec.String {
		s.Holds = func(text string) bool { return !strings.Contains(text, "\x00") }
		switch {
		case c.Cast == "uuid":
			s.Holds = printedUUID.MatchString
		case c.Wire == 0 || c.Wire == jsonOID: // its type would refuse some keys, so its text is compared
			s.Operand = "concat(" + s.Operand + ")"
		}
	}
	return s, driver.CheckSearchable(c, t)
}
