package proof

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/compiler"
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/internal/tools/review"
)

// TestFragments moves the steps of drawn pipelines into a fragment, in which every field and every source is an
// argument under another name. A key that names fields, and lacks its attribute in the schema, then changes the meaning.
func TestFragments(t *testing.T) {
	t.Parallel()
	fieldName := regexp.MustCompile(`\bf[0-9]+\b`)
	isSource := regexp.MustCompile(`^- \{"name":"((?:read_|rows|range|list_files)\w*)"`)
	for seed := *firstSeed; seed < *firstSeed+5**seeds; seed++ {
		dir, p := t.TempDir(), drawPipeline(seed)
		if p.shared { // its on_error names a step inside the fragment
			continue
		}
		head, steps, _ := strings.Cut(p.definition(), "steps:\n")
		var sources, inside string
		args, with := object{}, object{}
		for line := range strings.Lines(steps) {
			if source := isSource.FindStringSubmatch(line); source != nil && !strings.Contains(line, `"on_error"`) {
				sources, args[source[1]], with[source[1]] = sources+line, "step", source[1]
			} else {
				inside += line
			}
		}
		declared := fieldName.FindAllString(strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(inside)), func(line string) bool {
			return !isSource.MatchString(line)
		}), ""), -1)
		inside = fieldName.ReplaceAllStringFunc(inside, func(name string) string {
			if slices.Contains(declared, name) {
				return name
			}
			args["arg_"+name], with["arg_"+name] = "field", name
			return "arg_" + name
		})
		writeFile(t, filepath.Join(dir, "plain.yaml"), p.definition())
		writeFile(t, filepath.Join(dir, "all.yaml"), "version: 1\nfragment: all\nargs: "+flow(args)+"steps:\n"+inside)
		writeFile(t, filepath.Join(dir, "using.yaml"), head+"steps:\n"+sources+"- "+flow(object{"name": "all", "use": object{"file": "all.yaml", "with": with}}))

		outline := func(name string) review.File {
			var diags diag.List
			file, _ := compiler.Outline(filepath.Join(dir, name), &diags)
			if diags.HasErrors() {
				t.Fatalf("seed %d: %v\n%s", seed, diags.All(), inside)
			}
			// Steps that are alike could be taken for each other, if they were matched as renamed.
			for i, element := range file.Elements {
				file.Elements[i].Name = strings.TrimPrefix(element.Name, "all/")
				for _, fact := range element.Facts {
					for k, name := range fact.Names {
						fact.Names[k] = strings.TrimPrefix(name, "all/")
					}
				}
			}
			return file
		}
		if report := review.CompareFiles(outline("plain.yaml"), outline("using.yaml")); !report.IsEmpty() {
			t.Errorf("seed %d: %.2000s", seed, report.Text())
		}
	}
}
