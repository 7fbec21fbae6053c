package report

import (
	"slices"
	"testing"
)

func TestSpelling(t *testing.T) {
	for _, test := range [][2]string{
		{Count(0), "0"}, {Count(999), "999"}, {Count(1000), "1,000"}, {Count(-123456), "-123,456"}, {Count(12345678), "12,345,678"},
		{Plural(1, "row"), "1 row"}, {Plural(2000, "row"), "2,000 rows"},
		{Bytes(1023), "1023 B"}, {Bytes(1536), "1.5 KiB"}, {Bytes(1<<20 - 1), "1.0 MiB"}, {Bytes(1<<63 - 1), "8.0 EiB"},
		{Seconds(0.0123), "12 ms"}, {Seconds(0.9999), "1.00 s"}, {Seconds(185.2), "3m5s"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %s, want %s", test[0], test[1])
		}
	}
}

func TestFiguresInUse(t *testing.T) {
	got := FiguresInUse([]Step{{}, {Counts: Counts{Merged: 1}}})
	if want := []string{"read", "written", "rejected", "merged"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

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
