package steps

import (
	"slices"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/graph"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
	"github.com/sluice-etl/sluice/internal/lists"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Rows that a state remembers come in one run only. So what is harmless in a full load can lose them for good.

// keepEarlierFiles is for a writer of files, which may replace or delete none of an earlier run unless it says per_run.
func keepEarlierFiles(s *lower.Step, out *spec.Output) {
	sources, path := s.Remembering(), s.Options.Get("path")
	out.Once = s.FollowsRemembering()
	if sources == nil || out.Append || path.Text() == "-" {
		return
	}
	unique := s.Mentions(path.Text(), "run.id", "run.time")
	gathers := unique || s.Mentions(path.Text(), "run.date") || slices.Contains(out.Holes, spec.FieldHole)
	switch {
	case unique && !out.DeleteStale:
		out.KeepOld = !s.Spec.RejectSink // the rejects of a failed run come again, and may be replaced
	case s.PerRun():
	case out.DeleteStale && gathers:
		s.Errorf(s.Options.Get("stale_files"), diag.ReadOnce,
			"%q gives only its new rows, so this would delete those of earlier runs", sources[0].Name).
			Fixf("%s", "write \"stale_files: keep\""+orPerRun)
	case gathers && !s.Spec.RejectSink:
		out.KeepOld = true
	default:
		fix := "put ${run.id} in the path"
		if s.Options.Get("append") != nil && !s.Format().CompressesItself {
			fix += ", or add \"append: true\""
		}
		s.Errorf(path, diag.ReadOnce,
			"%q gives only its new rows, and a later run would replace the file that has them", sources[0].Name).
			Fixf("%s", fix+orPerRun)
	}
}

// keepEarlierParts is for a writer of a dataset.
func keepEarlierParts(s *lower.Step, out *spec.Output) {
	out.Once = s.FollowsRemembering()
	sources := s.Remembering()
	if sources != nil && !out.Append && !s.Mentions(s.Options.Get("path").Text(), "run.id") && !s.PerRun() {
		s.Errorf(s.Options.Get("partition_by"), diag.ReadOnce,
			"%q gives only its new rows, so the files that this replaces would take those of earlier runs with them",
			sources[0].Name).Fixf("%s", "write \"append: true\", and no stale_files"+orPerRun)
	}
}

// keepEarlierRows is for a writer of tables.
func keepEarlierRows(s *lower.Step, options *spec.WriteTable) {
	sources := s.Remembering()
	options.Continues = lists.Map(sources, func(step *graph.Step) int { return step.Index })
	if sources == nil || options.Mode != spec.Replace {
		return
	}
	options.Continues = nil
	if !s.PerRun() {
		s.Errorf(s.Options.Get("mode"), diag.ReadOnce,
			"%q gives only its new rows, so replace would delete those of earlier runs", sources[0].Name).
			Fixf("%s", "use append or upsert"+orPerRun)
	}
}

func refuseEarlyEnd(s *lower.Step) {
	if sources := s.Remembering(); sources != nil {
		s.Errorf(s.Options.Get("mode"), diag.ReadOnce,
			"the rest of the rows of %q would count as loaded, and never be read", sources[0].Name).
			Fixf("use \"mode: stop\" or \"mode: fail\", which leave the state as it was")
	}
}

func warnOfResult(s *lower.Step) {
	if sources := s.Remembering(); sources != nil {
		s.Diags.Warnf(s.Pos(), diag.ReadOnce,
			"the rows of %q count as loaded once this run ends, even if the workflow then fails", sources[0].Name).
			Fixf("if later actions must not miss any, write them to a table and have those read it")
	}
}
