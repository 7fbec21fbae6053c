package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/runtime/cli/environment"
	"github.com/sluice-etl/sluice/runtime/logs"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/typo"
)

// applyEnvironment reads what -e and -r name.
func (s *session) applyEnvironment(d definition) error {
	configs := d.runConfigs
	if s.environment != "" {
		file, err := environment.Load(s.environment, cmp.Or(s.project, "."))
		if err != nil {
			return err
		}
		s.values, configs = file.Params, slices.Concat(file.RunConfigs, configs)
		s.log.Printf(logs.Detailed, s.subject, "the environment is %s", file.Path)
		s.warnOfNearMisses(file, d.params)
	}
	if s.runConfig == "" {
		return nil
	}
	configs = append(slices.Clip(configs), spec.RunConfig{Name: "local"})
	var known []string
	for _, config := range configs {
		if strings.EqualFold(config.Name, s.runConfig) {
			return s.applyRunConfig(config)
		}
		known = append(known, config.Name)
	}
	slices.Sort(known)
	return fmt.Errorf("there is no run configuration %q; use %s, or declare it under run_configs",
		s.runConfig, strings.Join(slices.Compact(known), ", "))
}

// CheckRunConfig returns the error that a run would end with if -r chose a run configuration.
func CheckRunConfig(config spec.RunConfig) error { return new(options).applyRunConfig(config) }

func (o *options) applyRunConfig(config spec.RunConfig) error {
	err := cmp.Or(
		fallBack(&o.threads, "threads", config.Threads, upTo(maxThreads)),
		fallBack(&o.rowSetSize, "row_set_size", config.RowSetSize, upTo(maxRowSetSize)),
		fallBack(&o.memory, "memory", config.Memory, report.ParseBytes),
	)
	if err != nil {
		return fmt.Errorf("run configuration %s: %w", config.Name, err)
	}
	return nil
}

// fallBack fills in a number that no flag has set.
func fallBack[T int | int64](target *T, key, text string, parse func(string) (T, error)) error {
	if text == "" {
		return nil
	}
	n, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s is %q; %w", key, text, err)
	}
	*target = cmp.Or(*target, n)
	return nil
}

// warnOfNearMisses looks for slips. A name that is simply unknown is none: one file serves a whole project.
func (s *session) warnOfNearMisses(file *environment.File, params []spec.Param) {
	for _, name := range slices.Sorted(maps.Keys(file.Params)) {
		if slices.ContainsFunc(params, func(p spec.Param) bool { return p.Name == name }) {
			continue
		}
		for _, param := range params {
			_, set := file.Params[param.Name]
			if !set && oneSlipApart(strings.ToLower(name), strings.ToLower(param.Name)) {
				s.log.Printf(logs.Minimal, s.subject, "WARNING: %s sets %q, which is no parameter of %s; "+
					"did you mean %q?", file.Path, name, s.subject, param.Name)
			}
		}
	}
}

// oneSlipApart reports whether two names differ by at most a letter that is added, changed or swapped with the next.
func oneSlipApart(a, b string) bool {
	const shortest = 4
	return a == b || min(len(a), len(b)) >= shortest && typo.Distance([]rune(a), []rune(b)) == 1
}
