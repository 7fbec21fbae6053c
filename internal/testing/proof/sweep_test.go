package proof

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// sweep is a pipeline that reads in.jsonl and writes JSON Lines, with the results that the model expects of it.
type sweep struct {
	name       string
	definition object
	input      []row
	args       []string
	// expected returns the results by file. It may look at the report of the run.
	expected func(got result) map[string][]expectation
}

// expectation is one result, which the pipeline gives as text.
type expectation struct {
	// id is that of the row, and column is where the result stands.
	id     int
	column string
	call   string
	typ
	want value
	// arguments is only for the message.
	arguments []value
}

// TestFunctions compares every function with the model, on the values at the edges of its parameters.
func TestFunctions(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	if os.Getenv("SLUICE_RACE") != "" {
		t.Skip("functions share nothing between threads")
	}
	d := newDice(*firstSeed, 3)
	sweeps := slices.Concat(scalarSweeps(d), aggregateSweeps(d), []sweep{keySweep(), contextSweep()})
	dir := workDir(t, "functions")
	var binary bundle
	checkers := make([]*checker, len(sweeps))
	for i, s := range sweeps {
		checkers[i] = binary.compile(t, dir, s.name, s.definition)
	}
	binary.build(t, dir)

	reached := map[string]bool{}
	for i, s := range sweeps {
		c := checkers[i]
		writeFile(t, filepath.Join(c.dir, "in.jsonl"), s.inputText())
		got := c.run(s.args)
		if got.Cause != nil {
			t.Errorf("%s: %+v", s.name, got.Cause)
			continue
		}
		for file, expected := range s.expected(got) {
			s.check(t, got.files[file]+got.files["rejects.jsonl"], expected, reached)
		}
	}
	for _, name := range documentedFunctions(t) {
		if !reached[name] {
			t.Errorf("the reference has the function %s, but no result of it was compared with the model", name)
		}
	}
}

func (s sweep) inputText() string {
	var text strings.Builder
	for _, r := range s.input {
		text.WriteString(r.record + "\n")
	}
	return text.String()
}

var callOfFunction = regexp.MustCompile(`^(\w+)\(`)

// check notes the functions that have given a value. Of each call it reports the first few wrong results.
func (s sweep) check(t *testing.T, output string, expected []expectation, reached map[string]bool) {
	t.Helper()
	const mostErrors = 3
	rows, errors := map[string]map[string]*string{}, map[string]int{}
	for _, cells := range decodeLines[map[string]*string](t, output) {
		rows[*cells["id"]] = cells
	}
	for _, e := range expected {
		cells, found := rows[strconv.Itoa(e.id)]
		if !found {
			t.Fatalf("%s has lost row %d", s.name, e.id)
		}
		var got value
		if code := cells["error_codes"]; code != nil {
			got = fault(*code)
		} else if text := cells[e.column]; text != nil {
			got = *text
		}
		if !e.allows(got) {
			errors[e.call]++
			if errors[e.call] <= mostErrors {
				t.Errorf("%s: %s of %s is %s, not %s",
					s.name, e.call, describe(e.arguments...), describe(got), describe(e.want))
			}
		} else if m := callOfFunction.FindStringSubmatch(e.call); m != nil && got != nil && !failed(got) {
			reached[m[1]] = true
		}
	}
}

// around is a reading of the clock.
type around struct{ time.Time }

func (e expectation) allows(got value) bool {
	switch want := e.want.(type) {
	case nil:
		return got == nil
	case fault:
		code, ok := got.(fault)
		return ok && slices.Contains(strings.Fields(string(want)), string(code))
	case around:
		t, err := time.Parse(wallLayout+"-07:00", fmt.Sprint(got))
		return err == nil && t.Sub(want.Time).Abs() < time.Second
	case rough:
		text, ok := got.(string)
		return ok && want.allows(text)
	}
	return got == e.spell(e.want)
}

func describe(values ...value) string {
	list := make([]string, len(values))
	for i, v := range values {
		list[i] = fmt.Sprintf("%.100s", identity(v))
		if x, ok := v.(float64); ok {
			list[i] = spellFloat(x)
		}
	}
	return strings.Join(list, ", ")
}

var functionRow = regexp.MustCompile("(?m)^\\| `(\\w+)\\(")

// documentedFunctions leaves out those of workflows, which no pipeline can call.
func documentedFunctions(t *testing.T) (names []string) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join("..", "..", "..", "docs", "reference", "functions.md"))
	must(t, err)
	for section := range strings.SplitSeq(string(page), "\n## ") {
		for _, m := range functionRow.FindAllStringSubmatch(section, -1) {
			if !strings.HasPrefix(section, "Workflows\n") {
				names = append(names, m[1])
			}
		}
	}
	if len(names) < 100 {
		t.Fatalf("only %d functions were found in the reference", len(names))
	}
	return names
}

// sweepDefinition puts a reader before some steps. Its field id numbers the rows.
func sweepDefinition(zone *time.Location, fields object, steps ...object) object {
	fields["id"] = "string"
	reader := object{"name": "in", "read_json": object{"path": "../in.jsonl", "fields": fields}}
	steps = append([]object{reader}, steps...)
	return object{"version": 1, "pipeline": "sweep", "timezone": zone.String(), "steps": steps}
}

func writeStep(name string, fields ...string) object {
	return object{"name": name, "write_json": object{"path": name + ".jsonl", "fields": append(fields, "id")}}
}

// add appends a row to the input, and returns it. Its id is its index.
func (s *sweep) add(fields []field, values []value) row {
	r := row{cells: map[string]value{}, at: len(s.input)}
	for i, f := range fields {
		r.cells[f.name] = values[i]
	}
	r.record = jsonRow(append(slices.Clip(fields), field{"id", intType}), append(slices.Clip(values), int64(r.at)))
	s.input = append(s.input, r)
	return r
}
