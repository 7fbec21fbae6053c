// Package zone loads time zones from a copy of the IANA database inside the binary, so that
// results never depend on the host. It stands apart from package value so that only pipelines
// that name a zone carry that copy.
package zone

import (
	"fmt"
	"time"

	"github.com/KarpelesLab/gotz"

	"github.com/sluice-etl/sluice/runtime/value"
)

// Load returns the zone with an IANA name such as Europe/Paris, or a fixed offset such as +05:30.
// UTC and the empty name give nil, which is UTC.
func Load(name string) (*value.Zone, error) {
	location, err := Location(name)
	if err != nil || location == time.UTC {
		return nil, err
	}
	return value.NewZone(location), nil
}

// Location is [Load] for package time.
func Location(name string) (*time.Location, error) {
	switch name {
	case "", "UTC", "Etc/UTC", "Z":
		return time.UTC, nil
	}
	if t, err := time.ParseInLocation("-07:00", name, time.UTC); err == nil {
		if _, offset := t.Zone(); offset > -day && offset < day {
			return time.FixedZone(name, offset), nil
		}
	}
	// Not time.LoadLocation, which prefers the host's files even when time/tzdata is linked.
	rules, err := gotz.Load(name)
	if err != nil {
		if meant, err := gotz.LoadInsensitive(name); err == nil {
			return nil, fmt.Errorf("unknown time zone %q; write %s", name, meant.Name())
		}
		return nil, fmt.Errorf("unknown time zone %q; "+
			"write an IANA name such as Europe/Paris, an offset such as +05:30, or UTC", name)
	}
	location, err := rules.Location()
	if err != nil {
		return nil, fmt.Errorf("time zone %q: %w", name, err)
	}
	return location, nil
}

const day = 24 * 60 * 60

// Must is [Load] for a name that is known to be valid.
func Must(name string) *value.Zone {
	z, err := Load(name)
	if err != nil {
		panic(err)
	}
	return z
}
