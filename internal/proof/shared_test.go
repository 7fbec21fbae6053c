package proof

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
)

// shareBudget makes one on_error serve every step. Where such a budget trips depends on the order of the passes, so
// the model only knows how many rejects it allows.
func (p *pipeline) shareBudget() {
	p.steps = append(p.steps, object{"name": "shared", "write_csv": object{"path": "shared.csv"}})
	p.defaults["max_errors"], p.defaults["max_percent"], p.defaults["min_rows"] = strconv.Itoa(never), "100", "0"
	p.limits = append(p.limits, func(d dice, rows int) map[string]string {
		if d.chance(30) {
			return map[string]string{"max_percent": pick(d, "2", "50"), "min_rows": strconv.Itoa(d.IntN(2*rows + 1))}
		}
		return map[string]string{"max_errors": strconv.Itoa(d.IntN(1 + rows))}
	})
}

const sharedOnError = "on_error: {to: shared, max_errors: '${max_errors}', max_percent: '${max_percent}', min_rows: '${min_rows}'}\n"

// checkShared checks that every reject that was counted is in the file, and that the budget ended the run on time.
func (p *pipeline) checkShared(got result, w *world) (tripped bool, err error) {
	records, err := csv.NewReader(strings.NewReader(got.files["shared.csv"])).ReadAll()
	if err != nil || len(records) == 0 {
		return false, fmt.Errorf("the rejects cannot be read (%w), and the cause is %+v", err, got.Cause)
	}
	inFile, total := map[string]int64{}, 0
	for _, record := range records[1:] {
		inFile[record[slices.Index(records[0], "error_step")]]++
	}
	for _, s := range got.Steps {
		if total += int(s.Rejected); inFile[s.Name] != s.Rejected {
			return false, fmt.Errorf("%s rejected %d rows, and the file has %d; the cause is %+v", s.Name, s.Rejected, inFile[s.Name], got.Cause)
		}
	}
	tripped = got.Cause != nil && got.Cause.Kind == report.Threshold
	// Several steps may reject the source row on which the run ends, but no step rejects a later one.
	switch over := total - w.setting("max_errors"); {
	case !tripped && over > 0 && got.Status != report.Failed, tripped && over < 1 && w.params["max_percent"] == "100", over > w.mostRejectsOfOneRow():
		return false, fmt.Errorf("%d rows were rejected, and the cause is %+v", total, got.Cause)
	case tripped && slices.ContainsFunc(p.sinks, func(s sink) bool { return got.files[s.file()] != "" }):
		return false, fmt.Errorf("a failed run published %+v", got.Files)
	}
	return tripped, nil
}

func (w *world) mostRejectsOfOneRow() (most int) {
	for _, n := range w.rejectsByRow {
		most = max(most, n)
	}
	return most
}
