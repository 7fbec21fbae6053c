package zone

import (
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/value"
)

func TestLoad(t *testing.T) {
	noon, _ := value.FastTimestamp("2025-07-01 12:00:00")
	for name, want := range map[string]string{
		"":                    "2025-07-01 12:00:00",
		"UTC":                 "2025-07-01 12:00:00",
		"Europe/Paris":        "2025-07-01 14:00:00+02:00",
		"-03:30":              "2025-07-01 08:30:00-03:30",
		"America/Mexico_City": "2025-07-01 06:00:00-06:00", // no summer time since 2022
		"America/Coyhaique":   "2025-07-01 09:00:00-03:00", // a zone since 2025
	} {
		if got := string(value.AppendTimestamp(nil, noon, Must(name))); got != want {
			t.Errorf("in %q it is %s, want %s", name, got, want)
		}
	}
}

func TestUnknownZones(t *testing.T) {
	for name, want := range map[string]string{
		"europe/paris":     "write Europe/Paris",
		"Local":            "IANA name",
		"Europe":           "IANA name",
		"zone1970.tab":     "IANA name",
		"../Europe/Paris":  "IANA name",
		"+24:00":           "IANA name",
		"Mars/Tharsis_Top": "IANA name",
	} {
		if _, err := Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}
