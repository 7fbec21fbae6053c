package report

import "testing"

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]int64{
		"256MiB": 256 << 20, "256 mib": 256 << 20, "2GB": 2e9, "1.5Gi": 3 << 29, "512m": 512 << 20, "64kB": 64000, "100B": 100,
		"": 0, "256": 0, "MiB": 0, "0MB": 0, "-1GB": 0, "1e3MB": 0, "1,5GB": 0, "2 gigs": 0, "99999999999TB": 0,
	} {
		if got, err := ParseBytes(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseBytes(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}
