package storage

import "testing"

func TestClean(t *testing.T) {
	for path, want := range map[string]string{
		"s3://b//p/.//x.csv": "s3://b/p/x.csv",
		"s3://b/p//":         "s3://b/p/",
		"s3://b/p/.":         "s3://b/p/",
		"s3://b/../.x":       "s3://b/../.x",
		"s3://b":             "s3://b",
		"s3:///x":            "s3:///x",
		"local//x":           "local//x",
	} {
		if got := Clean(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
