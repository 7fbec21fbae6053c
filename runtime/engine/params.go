package engine

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// MaxCopies is the most copies or partitions that a step may have.
const MaxCopies = 1024

// BuiltIns names the parameters that every run has.
var BuiltIns = []string{"PROJECT_HOME", "run.date", "run.time", "run.id"}

// Param returns the value of a parameter, or of a built-in such as run.date.
func (r *Run) Param(name string) string { return r.params[name] }

// Expand replaces each ${name} of a template with its value.
func (r *Run) Expand(template string) string { return spec.Expand(template, r.Param) }

// Int expands a template that must give a whole number of at least min, and refuses the run if it does not.
func (r *Run) Int(step int, setting, template string, min int64) int64 {
	text := r.Expand(template)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < min {
		r.Refuse(step, fmt.Errorf("%s is %q, from %s; give a whole number of at least %d", setting, text, template, min))
		return min
	}
	return n
}

func (r *Run) optionalInt(step int, setting, template string) int64 {
	if template == "" {
		return unset
	}
	return r.Int(step, setting, template, 0)
}

// Refuse ends a run that is being built, before anything is touched: a parameter is unusable.
func (r *Run) Refuse(step int, err error) {
	if r.ending == nil {
		r.ending = tornBy(r.cause(report.BadUsage, step, Origin{}, err.Error()))
	}
}

func (r *Run) bindParams() {
	r.params = map[string]string{"PROJECT_HOME": r.Project}
	problems := []error{r.bindClock()}
	var declared []string
	for _, p := range r.pipeline.Params {
		declared = append(declared, p.Name)
		problems = append(problems, r.bindParam(p))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		if !slices.Contains(declared, name) {
			known := "the definition has no parameters"
			if len(declared) > 0 {
				known = "the parameters are " + strings.Join(declared, ", ")
			}
			problems = append(problems, fmt.Errorf("unknown parameter %q; %s", name, known))
		}
	}
	if err := errors.Join(problems...); err != nil {
		r.Refuse(noStep, err)
	}
}

func (r *Run) bindParam(p spec.Param) error {
	text, given := r.Params[p.Name]
	if template, ok := r.Environment[p.Name]; ok && !given {
		if err := checkBuiltIns(p, template); err != nil {
			return err
		}
		text, given = template, true
		if !p.Secret { // a password may hold anything
			text = r.Expand(template)
		}
	}
	if !given && p.Env != "" && r.Getenv != nil {
		text, given = r.Getenv(p.Env)
	}
	if !given && p.Secret && p.Env != "" && r.Getenv != nil {
		var err error
		if text, given, err = r.secretFromFile(p); err != nil {
			return err
		}
	}
	switch {
	case given:
	case !p.Required:
		text = r.Expand(p.Default)
	case p.Env != "" && p.Secret:
		return fmt.Errorf("parameter %q has no value; set the variable %s, or %[2]s%s to a file that holds it", p.Name, p.Env, fileSuffix)
	case p.Env != "":
		return fmt.Errorf("parameter %q has no value; set the variable %s", p.Name, p.Env)
	default:
		return fmt.Errorf("parameter %q has no value; give -p %s=VALUE", p.Name, p.Name)
	}
	if p.Secret {
		r.Log.Hide(text)
	}
	r.params[p.Name] = text
	if fault := CheckText(text, p.Type, r.pipeline.Zone); fault != 0 {
		return fmt.Errorf("parameter %s %s %s", p.Name, appendExcerpt(nil, r.Log.Mask(text)), fault.Problem())
	}
	return nil
}

// checkBuiltIns keeps a misspelt name in an environment file from becoming empty text.
func checkBuiltIns(p spec.Param, template string) error {
	for piece := range spec.Pieces(template) {
		if piece.IsName && !p.Secret && !slices.Contains(BuiltIns, piece.Text) {
			return fmt.Errorf("the environment file gives %s a value with ${%s}, which is neither above it in the file nor one of %s",
				p.Name, piece.Text, strings.Join(BuiltIns, ", "))
		}
	}
	return nil
}

// CheckText returns the reason for which a parameter's text is not a value of its type, or 0.
func CheckText(text string, t spec.Type, zone *value.Zone) (fault value.Fault) {
	switch t.Kind {
	case spec.Int:
		_, fault = value.ParseInt(text, nil)
	case spec.Float:
		_, fault = value.ParseFloat(text, nil)
	case spec.Decimal:
		_, fault = value.ParseDecimal(text, nil, t.Precision, t.Scale)
	case spec.Bool:
		_, fault = value.ParseBool(text)
	case spec.Date:
		_, fault = value.ParseDate(text, nil)
	case spec.Timestamp:
		_, fault = value.ParseTimestamp(text, nil, zone)
	case spec.Bytes:
		_, fault = value.ParseBytes(new(value.Arena), text)
	}
	return fault
}

// bindClock fixes the run's date, time and identifier.
func (r *Run) bindClock() error {
	local := string(value.AppendTimestamp(nil, r.Now.Unix()*1e6, r.pipeline.Zone))
	date, clock := local[:len("2006-01-02")], local[len("2006-01-02 "):len("2006-01-02 15:04:05")]
	random := make([]byte, 8)
	rand.Read(random)
	r.params["run.id"] = cmp.Or(r.RunID, hex.EncodeToString(random))
	r.params["run.time"] = strings.ReplaceAll(clock, ":", "")
	r.params["run.date"] = date
	if r.RunDate != "" {
		if _, ok := value.FastDate(r.RunDate); !ok {
			return fmt.Errorf("the run date %q is not a day spelled yyyy-MM-dd", r.RunDate)
		}
		r.params["run.date"] = r.RunDate
	}
	return nil
}

// Copies returns the number of copies or partitions of a step; 1 if it has neither.
func (r *Run) Copies(step int) int { return r.steps[step].copies }

// PartitionNames returns the name of each partition of a step.
func (r *Run) PartitionNames(step int) []string {
	s := &r.steps[step]
	if s.Partition.Names != nil {
		return s.Partition.Names
	}
	names := make([]string, s.copies)
	for i := range names {
		names[i] = "Partition-" + strconv.Itoa(i+1)
	}
	return names
}

func (r *Run) countCopies(step int) int {
	s := &r.steps[step]
	setting, template := "copies", s.Copies
	if s.Partition != nil {
		if s.Partition.Names != nil {
			return len(s.Partition.Names)
		}
		setting, template = "partitions", s.Partition.Count
	}
	switch {
	case template == "":
		return 1
	case r.Expand(template) == "auto":
		return min(r.AutoCopies, MaxCopies)
	}
	n := r.Int(step, setting, template, 1)
	if n > MaxCopies {
		r.Refuse(step, fmt.Errorf("%s is %d; the limit is %d", setting, n, MaxCopies))
		return 1
	}
	return int(n)
}
