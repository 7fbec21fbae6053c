package proof

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// shareBudget makes one on_error serve every step.
func (p *pipeline) shareBudget() {
	p.stumble(p.anyStream())
	p.stumble(pick(p.dice, (*pipeline).group, (*pipeline).join, (*pipeline).diff)(p, p.anyStream()))
	p.steps = append(p.steps, object{"name": "shared", "write_csv": object{"path": "shared.csv"}})
	p.defaults["max_errors"], p.defaults["max_percent"], p.defaults["min_rows"] = strconv.Itoa(never), "100", "0"
}

// stumble rejects every nth row in some trials, so that any source can be the one with the most rejects.
func (p *pipeline) stumble(in *stream) {
	s := p.add("compute", object{}, in)
	every := s.param("at", never)
	s.options[p.newField(floatType).name] = `1 / (row_number() % param("` + every + `"))`
	s.definition["expect"] = object{"min_rows": 0} // which ends the branch
	draw := func(d dice, _ int) map[string]string { return map[string]string{every: pick(d, "2", "3", "7")} }
	p.limits = append(p.limits, draw, draw, draw)
	s.onError(in, withoutCodes).means(func(w *world, judge *judge) {
		for i, r := range w.rows[in] {
			if (i+1)%w.setting(every) == 0 {
				judge.reject(r, "")
				continue
			}
			w.rows[s.out] = append(w.rows[s.out], r)
			judge.accept(r)
		}
	})
}

const sharedOnError = "on_error: {to: shared, max_errors: '${max_errors}', max_percent: '${max_percent}', " +
	"min_rows: '${min_rows}'}\n"

// source is a set of rows for which a shared percentage holds.
type source struct {
	pass *pass
	rows int
	// rejected holds the number of each row that some step has rejected, and whether one did in the source's own pass.
	rejected map[int]bool
}

func (s *source) reject(number int, in *pass) {
	if s.rejected == nil {
		s.rejected = map[int]bool{}
	}
	s.rejected[number] = s.rejected[number] || in == s.pass
}

// newRows makes the step the source of some rows.
func (s *step) newRows(w *world, rows []row) []row {
	w.sources[s.name] = &source{pass: s.out.pass, rows: len(rows)}
	for i := range rows {
		rows[i].source = sourceRow{s.name, i + 1}
	}
	return rows
}

func (w *world) rejectedRows() (total int) {
	for _, s := range w.sources {
		total += len(s.rejected)
	}
	return total
}

// drawBudget sets a limit that the rejects just meet or just pass, where a wrong count is sure to show.
func (w *world) drawBudget(d dice) {
	if d.chance(40) {
		w.params["max_errors"] = strconv.Itoa(max(w.rejectedRows()-d.IntN(2), 0))
		return
	}
	worst, rows := new(big.Rat), 0
	for _, name := range slices.Sorted(maps.Keys(w.sources)) {
		s := w.sources[name]
		if percent := big.NewRat(int64(100*len(s.rejected)), int64(max(s.rows, 1))); percent.Cmp(worst) > 0 {
			worst, rows = percent, s.rows
		}
	}
	w.params["max_percent"] = roundTo(worst, 2, pick[rounding](d, upward, downward)).FloatString(2)
	w.params["min_rows"] = strconv.Itoa(pick(d, rows, rows, rows/2, rows+1))
}

// The percentage is tested at each reject that is made while its source is being read, and later against all its rows.
// Which steps run that early is open, except for those in the source's own pass.
const inOwnPass, inAnyPass = false, true

// overBudget reports whether the shared budget ends the run.
func (w *world) overBudget(anyPass bool) bool {
	minRows, percent := w.setting("min_rows"), rational(w.params["max_percent"])
	over := func(rejected, rows int) bool {
		return rejected > 0 && big.NewRat(int64(100*rejected), int64(rows)).Cmp(percent) > 0
	}
	for _, s := range w.sources {
		early, all := 0, len(s.rejected)
		for seen := 1; seen <= s.rows; seen++ {
			if own, rejected := s.rejected[seen]; own || rejected && anyPass {
				early++
			}
			if seen >= minRows && over(early, seen) {
				return true
			}
		}
		if over(all, max(s.rows, minRows)) || all == s.rows && over(all, all) {
			return true
		}
	}
	return w.rejectedRows() > w.setting("max_errors")
}

// checkShared checks that every reject that was counted is in the file, and that a budget that ended the run was spent.
func (p *pipeline) checkShared(got result, outcomes []outcome) (tripped bool, err error) {
	records, err := csv.NewReader(strings.NewReader(got.files["shared.csv"])).ReadAll()
	if err != nil || len(records) == 0 {
		return false, fmt.Errorf("the rejects cannot be read (%w), and the cause is %+v", err, got.Cause)
	}
	inFile := map[string]int64{}
	for _, record := range records[1:] {
		inFile[record[slices.Index(records[0], "error_step")]]++
	}
	for _, s := range got.Steps {
		if inFile[s.Name] != s.Rejected {
			return false, fmt.Errorf("%s rejected %d rows, and the file has %d; the cause is %+v",
				s.Name, s.Rejected, inFile[s.Name], got.Cause)
		}
	}
	switch most := outcomes[0].setting("max_errors"); {
	case got.Cause == nil || got.Cause.Kind != report.Threshold:
		return false, nil
	case !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.overBudget(inAnyPass) }):
		return false, fmt.Errorf("the model is within its shared budget, but the cause is %+v", got.Cause)
	case most != never && !strings.Contains(" "+got.Cause.Message, fmt.Sprintf(" %d of ", most+1)):
		return false, fmt.Errorf("the run did not end at the first reject too many: %+v", got.Cause)
	case slices.ContainsFunc(p.sinks, func(s sink) bool { return got.files[s.file()] != "" }):
		return false, fmt.Errorf("a failed run published %+v", got.Files)
	}
	return true, nil
}
