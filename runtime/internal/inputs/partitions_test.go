package inputs

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func TestAFolderIsForTheFieldOfItsVeryName(t *testing.T) {
	fields := readtest.Fields("a_b ab Val val year")
	got := make([]string, len(fields))
	for _, c := range NewPartitions(fields, nil).Of("lake/a_b=one/ab=two/Val=key/YEAR=2026/part-0.json") {
		got[c.Field] = c.Text
	}
	if want := [...]string{"one", "two", "key", "", "2026"}; [5]string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestArrivalsInADatasetThatWasEmpty(t *testing.T) {
	root, other := t.TempDir(), readtest.File(t, "new.csv", "id\n")
	pipeline := engine.Pipeline{Build: func(run *engine.Run) []engine.Phase {
		if _, err := NewListing(run, spec.Input{Paths: []string{root, other}, AllowEmpty: true}).Pieces(); err != nil {
			t.Error(err)
		}
		if err := os.WriteFile(filepath.Join(root, "part-0.csv"), []byte("id\n1\n"), 0o600); err != nil {
			t.Error(err)
		}
		if arrivals, err := Arrivals(run, root); err != nil || len(arrivals) != 1 {
			t.Errorf("got %v, %v, want the new part", arrivals, err)
		}
		return nil
	}}
	pipeline.Run(context.Background(), engine.Config{})
}
