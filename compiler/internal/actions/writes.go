package actions

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/runtime/spec"
)

// Two writes to one place lose a result: in parallel branches, and for two rows of a for_each. What is certain before
// the run is refused here. The run refuses the rest: names that come from variables, rows or the command line.

// Write is a file that a definition writes, or a table that it replaces.
type Write struct {
	// place is a template over the definition's parameters. Two that are equal name the same file or table.
	place string
	// step and shown are its writer and its name, as the definition spells them.
	step, shown string
	// via names the actions that lead to the step, each with a slash behind it.
	via string
	// appends is set if it keeps what is there, and read if the definition may read it back.
	appends, read bool
	// sweeps is set if the other files that its path could name are deleted.
	sweeps bool
}

// unknownPlace is one that only the run can tell.
const unknownPlace = "${row.}"

// Limits to what is compared before the run, since each level of workflows multiplies both.
const mostWrites, longestPlace = 10_000, 4096

// WritesOf returns those of a pipeline.
func WritesOf(pipeline *load.Node) (writes []Write) {
	var reads []string
	for _, step := range pipeline.Get("steps").Items() {
		for _, kind := range step.Entries() {
			o := kind.Value
			w := Write{step: step.Get("name").Text(), shown: o.Get("path").Text(), appends: o.Get("append").Bool()}
			connection := pipeline.Get("connections").Get(o.Get("connection").Text())
			database := "table " + connection.Get("user").Text() + " " + connection.Get("url").Text() + " "
			switch {
			case kind.Key == "read_table":
				reads = append(reads, database+"*")
			case strings.HasPrefix(kind.Key, "read_"):
				reads = append(reads, o.Get("path").Texts()...)
			case kind.Key == "write_table" && o.Get("mode").Text() == string(spec.Replace):
				w.shown = "table " + o.Get("table").Text()
				w.place = database + o.Get("schema").Text() + "." + o.Get("table").Text()
				if o.Has("per_month") || o.Has("per_day") {
					w.place += spec.Hole
				}
				writes = append(writes, w)
			case strings.HasPrefix(kind.Key, "write_") && o.Has("path"):
				w.place = rowField.ReplaceAllString(w.shown, spec.Hole)
				w.sweeps = o.Get("stale_files").Text() == "delete"
				writes = append(writes, w)
			}
		}
	}
	for i, w := range writes {
		writes[i].read = slices.ContainsFunc(reads, func(read string) bool {
			return namesOf(read, "*").MatchString(path.Clean(w.place))
		})
	}
	return writes
}

var rowField = regexp.MustCompile(`\$\{row\.[^}]*\}`)

// namesOf matches the clean places of a pattern, in which the wildcard stands for any part of a name.
func namesOf(pattern, wildcard string) *regexp.Regexp {
	parts := strings.Split(path.Clean(pattern), wildcard)
	for i := range parts {
		parts[i] = regexp.QuoteMeta(strings.ToValidUTF8(parts[i], ""))
	}
	return regexp.MustCompile("^" + strings.Join(parts, "[^/]*") + "$")
}

// noteWrites takes on those of a callee, and returns the steps that need another place for each row.
func (a *action) noteWrites(callee *Callee, options spec.Call) (perRow []string) {
	values, shown := calleeValues(callee, options.Params)
	for _, w := range callee.Writes {
		w.place, w.shown = substitute(w.place, values), substitute(w.shown, shown)
		if strings.HasPrefix(w.place, "/dev/") {
			continue
		}
		replaces := options.ForEach && !w.appends && !w.read && w.place != "-"
		if replaces {
			perRow = append(perRow, w.via+w.step)
		}
		if !a.noteWrite(w) || !replaces || strings.Contains(w.place, spec.Hole) && !w.sweeps {
			continue
		}
		each := a.options.Get("for_each")
		a.Errorf(each, diag.SameOutput, "each row would replace what the row before wrote to %s", w.shown).
			Fixf("pass a field of the row for its name, as params: {name: \"${row.FIELD}\"}, or let step %q append",
				w.step)
	}
	return perRow
}

// calleeValues returns each parameter of a callee as a template of its caller: to compare, and to show.
func calleeValues(callee *Callee, passed []spec.Setting) (values, shown map[string]string) {
	values, shown = map[string]string{}, map[string]string{}
	for _, param := range callee.Plan.Params {
		// The environment may overrule a default, but then alike for all the parameters of one name.
		values[param.Name] = "\x01" + param.Name + " " + param.Env + " " + substitute(param.Default, values) + "\x01"
		if !param.Required {
			shown[param.Name] = substitute(param.Default, shown)
		}
		if i := slices.IndexFunc(passed, func(s spec.Setting) bool { return s.Name == param.Name }); i >= 0 {
			values[param.Name], shown[param.Name] = passed[i].Value, passed[i].Value
		}
	}
	return values, shown
}

// substitute is [spec.Expand] into another template. One that grows too long becomes a name that is never known.
func substitute(template string, values map[string]string) string {
	var text strings.Builder
	for piece := range spec.Pieces(template) {
		switch value, known := values[piece.Text]; {
		case text.Len() > longestPlace:
			return unknownPlace
		case !piece.IsName:
			text.WriteString(strings.ReplaceAll(piece.Text, "${", "$${"))
		case known:
			text.WriteString(value)
		default:
			text.WriteString("${" + piece.Text + "}")
		}
	}
	return text.String()
}

// noteWrite keeps a write, and reports whether its place depends on no variable and no row.
func (a *action) noteWrite(w Write) bool {
	for piece := range spec.Pieces(w.place) {
		isBuiltIn := piece.Text == "PROJECT_HOME" || strings.HasPrefix(piece.Text, "run.")
		if piece.IsName && !isBuiltIn && a.param(piece.Text) == nil {
			w.place = unknownPlace
			a.lateWrites = append(a.lateWrites, w)
			return false
		}
	}
	if !climbsFromName.MatchString(w.place) {
		w.place = path.Clean(w.place)
	}
	if len(a.writes) < mostWrites {
		a.writes = append(a.writes, w)
	}
	return true
}

var (
	// climbsFromName finds a .. that may undo only a part of a parameter's value.
	climbsFromName = regexp.MustCompile(`[}\x01].*\.\./`)
	fileExtension  = regexp.MustCompile(`\.[A-Za-z]{2,8}$`)
)

// noteTransfer notes where a copy or a move leads, unless that depends on which files and folders there are.
func (a *action) noteTransfer(op spec.FileOperation) {
	name, to := path.Base(op.Path), op.To
	if strings.HasSuffix(to, "/") && !strings.ContainsAny(name, "*?[") {
		to += name
	}
	if fileExtension.MatchString(to) {
		a.noteWrite(Write{place: to, step: a.Name, shown: to})
	}
}

// actionWrite is a write, with the action that makes it.
type actionWrite struct {
	Write
	by *action
}

func (w actionWrite) races(other actionWrite) bool { return w.by.races(other.by) }

// meets reports whether one of two writes can follow the other in a run.
func (w actionWrite) meets(other actionWrite) bool {
	return w.by.reach[other.by] || other.by.reach[w.by]
}

func (w *workflow) checkWrites() {
	var all []actionWrite
	for _, a := range w.actions {
		for _, write := range a.writes[:min(len(a.writes), mostWrites-len(all))] {
			all = append(all, actionWrite{write, a})
		}
	}
	if w.forks != nil {
		refuseRaces(all)
	}
	refuseSwept(all)
}

func refuseRaces(all []actionWrite) {
	byPlace := map[string][]actionWrite{}
	for _, write := range all {
		same := byPlace[write.place]
		if i := slices.IndexFunc(same, write.races); i >= 0 && !strings.Contains(write.place, spec.Hole) {
			first, second := same[i].by.Name, write.by.Name
			write.by.Errorf(write.by.options, diag.SameOutput, "%q and %q run in parallel, and both write %s",
				first, second, write.shown).
				Fixf("give each its own, or let one lead to the other, with \"on_success: %s\" in %q", second, first)
		}
		byPlace[write.place] = append(same, write)
	}
}

// refuseSwept reports the files that another action would take for stale. One path may replace its own set of files.
func refuseSwept(all []actionWrite) {
	for _, sweep := range all {
		if !sweep.sweeps {
			continue
		}
		swept := namesOf(sweep.place, spec.Hole)
		for _, write := range all {
			if write.by == sweep.by {
				continue
			}
			isRival := write.races(sweep) || write.place != sweep.place && write.meets(sweep)
			if isRival && swept.MatchString(write.place) {
				write.by.Errorf(write.by.options, diag.SameOutput, "%q would delete %s as stale, which %q writes",
					sweep.by.Name, write.shown, write.by.Name).
					Fixf("give step %q of %q a folder of its own", sweep.step, sweep.by.Name)
			}
		}
	}
}

// allWrites returns the writes of the workflow, for its caller.
func (w *workflow) allWrites() (all []Write) {
	for _, a := range w.actions {
		writes := slices.Concat(a.writes, a.lateWrites)
		read := len(writes) > 0 && slices.ContainsFunc(w.actions, func(later *action) bool {
			return later != a && a.reach[later] && (spec.SeesFiles(later.Kind) || later.Kind == "mail")
		})
		for _, write := range writes {
			write.read, write.via = write.read || read, a.Name+"/"+write.via
			all = append(all, write)
		}
	}
	return all[:min(len(all), mostWrites)]
}
