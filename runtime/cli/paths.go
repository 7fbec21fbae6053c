package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// pathTemplate reads the path of the report or the log. Both must have one even if a parameter is wrong, so it can
// name only those that are built in.
func pathTemplate(text string) (string, error) {
	for piece := range spec.Pieces(text) {
		if piece.IsName && !slices.Contains(engine.BuiltIns, piece.Text) {
			return "", fmt.Errorf("${%s} has no value here; use one of %s, or $${ for a plain ${",
				piece.Text, strings.Join(engine.BuiltIns, ", "))
		}
	}
	return localPath(text)
}

// fillInPaths fixes the run's identifier, and puts the built-in parameters into the paths of the report and the log.
func (s *session) fillInPaths(ctx context.Context, zone *value.Zone) {
	config := engine.Config{Project: s.project, RunDate: s.runDate, RunID: s.runID, Now: s.now}
	builtIns, _ := engine.Bind(ctx, nil, zone, config) // the flags have been checked
	s.runID, s.reportTemplate = builtIns.Param("run.id"), s.report
	s.report, s.logfile = builtIns.Expand(s.report), builtIns.Expand(s.logfile)
}

// keepClear refuses an output that the report would replace, or that would replace the log.
func (s *session) keepClear() func(step string, destination engine.Destination) error {
	flags := map[string]report.Safe{}
	for flag, path := range map[report.Safe]string{"--report": s.report, "--logfile": s.logfile} {
		if path != "" && path != standardOutput {
			flags[engine.ResolvedPath(path)] = flag
		}
	}
	return func(_ string, destination engine.Destination) error {
		if flag, taken := flags[destination.Key]; taken {
			return report.Errorf("%s is also the file of %s; give one of them another path", destination.Name, flag)
		}
		return nil
	}
}
