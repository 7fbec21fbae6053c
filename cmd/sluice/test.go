package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-etl/sluice/codegen"
	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/toolchain"
	"github.com/sluice-etl/sluice/internal/tools/project"
	"github.com/sluice-etl/sluice/internal/tools/suite"
	"github.com/sluice-etl/sluice/runtime/cli"
	"github.com/sluice-etl/sluice/runtime/report"
)

// testRun is one invocation of sluice test.
type testRun struct {
	suite.Runner
	project, junit, pattern string
	params                  []string
	chosen                  *regexp.Regexp
	results                 []suite.Result
}

func testCommand() *cobra.Command {
	var t testRun
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the *.test.yaml files in some files and folders",
		Long: "Run the *.test.yaml files in some files and folders, or else in this folder. " +
			"No real output, database or mail server is touched.",
		Example: "  sluice test\n  sluice test sales.test.yaml --run rejects --update",
		PreRunE: func(*cobra.Command, []string) error { return t.readFlags() },
		RunE:    work(t.run),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&t.Update, "update", false, "write the golden files that differ or are missing")
	flags.StringVar(&t.pattern, "run", "", "run only the cases whose name matches `REGEXP`")
	flags.StringVar(&t.junit, "junit", "", "also write the results to `FILE`, as JUnit XML")
	flags.StringArrayVarP(&t.params, "parameters", "p", nil,
		"set a parameter that the tests do not set, as `name=value`; may be repeated")
	flags.StringVarP(&t.Environment, "environment", "e", "",
		"take parameters from environments/`NAME`.yaml in the project, or from a path")
	flags.StringVarP(&t.project, "project", "j", "", "the `DIR` that cases run in, and that ${PROJECT_HOME} stands for")
	return cmd
}

func (t *testRun) readFlags() (err error) {
	if t.chosen, err = regexp.Compile(t.pattern); err != nil {
		return fmt.Errorf("--run: %w", err)
	}
	if t.Params, err = cli.ParseParams(t.params); err != nil {
		return fmt.Errorf("-p: %w", err)
	}
	if t.project != "" && !project.IsFolder(t.project) {
		return fmt.Errorf("there is no project folder %s", t.project)
	}
	if filepath.Ext(t.Environment) != "" && project.IsFile(t.Environment) { // cases run in another folder
		t.Environment, err = filepath.Abs(t.Environment)
	}
	return err
}

func (t *testRun) run(cmd *cobra.Command, paths []string) error {
	suites, err := t.compile(cmd, paths)
	if err != nil {
		return err
	}
	t.Programs = suite.Programs(suites)
	if len(t.Programs) > 0 {
		if err := t.runCases(cmd, suites); err != nil {
			return err
		}
	}
	if len(t.results) == 0 {
		return fmt.Errorf("no case has a name that matches %s", t.pattern)
	}
	return t.summarize(cmd)
}

// compile returns the tests that have no mistake. Each of the others is a failure.
func (t *testRun) compile(cmd *cobra.Command, paths []string) (suites []*suite.Suite, err error) {
	files, err := project.Find(paths, project.Tests)
	if err != nil {
		return nil, err
	}
	unused := maps.Clone(t.Params)
	for _, file := range files {
		var diags diag.List
		s := compiler.CompileTest(file, t.project, &diags)
		if s == nil {
			failures := []string{strings.TrimSpace(diags.Text())}
			t.report(cmd, suite.Result{File: file, Name: "does not compile", Failures: failures})
			continue
		}
		maps.DeleteFunc(unused, func(name, _ string) bool { return slices.Contains(s.Params, name) })
		s.Cases = slices.DeleteFunc(s.Cases, func(c *suite.Case) bool { return !t.chosen.MatchString(c.Name) })
		suites = append(suites, s)
	}
	if len(unused) > 0 && len(suites) == len(files) {
		fmt.Fprintf(cmd.ErrOrStderr(), "sluice: no definition under test has the parameter %q\n",
			slices.Min(slices.Collect(maps.Keys(unused))))
		return nil, exitCode(cli.ExitUsage)
	}
	return suites, nil
}

func (t *testRun) runCases(cmd *cobra.Command, suites []*suite.Suite) error {
	files, err := codegen.GenerateTests(t.Programs)
	if err != nil {
		return err
	}
	binary, release, err := toolchain.Cached(cmd.Context(), files)
	defer release()
	if err != nil {
		return err
	}
	t.Binary = binary
	for _, s := range suites {
		for _, c := range s.Cases {
			t.report(cmd, t.Run(cmd.Context(), s, c))
		}
	}
	return nil
}

func (t *testRun) report(cmd *cobra.Command, result suite.Result) {
	t.results = append(t.results, result)
	fmt.Fprint(cmd.OutOrStdout(), result)
}

func (t *testRun) summarize(cmd *cobra.Command) error {
	failed := 0
	for _, result := range t.results {
		failed += min(len(result.Failures), 1)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "\n%s: %d passed, %d failed\n", report.Plural(int64(len(t.results)), "case"),
		len(t.results)-failed, failed)
	if t.junit != "" {
		var text bytes.Buffer
		if err := errors.Join(suite.WriteJUnit(&text, t.results), writeFile(t.junit, text.Bytes())); err != nil {
			return err
		}
	}
	if failed > 0 {
		return exitCode(cli.ExitFailure)
	}
	return nil
}
