package lower_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var pipelines = flag.Int("pipelines", 400, "the number of pipelines that TestDrawnPipelines draws")

// Each of these steps takes and gives the fields k, n and s, so any can follow any. OTHER is an earlier step.
var drawnSteps = []string{
	"compute: {n: n * 2, s: upper(s)}",
	"compute: {n: row_number()}",
	"filter: n > 1",
	"explode: {field: s, separator: ' '}",
	"validate: {rules: [{field: n, min: 0}, {field: k, one_of: {source: OTHER}}], report: all}",
	"lookup: {source: OTHER, keys: [k], on_duplicate: first}",
	"sort: {by: [s, n desc]}",
	"unique: {by: [k]}",
	"limit: {rows: 5, by: [s]}",
	"if_empty: {values: {n: 0}}",
	"group: {by: [k], aggregate: {n: count_distinct(n), s: list_sorted(s)}}",
	"group: {by: [k, s], aggregate: {n: 'percentile_disc(n, 50)'}}",
	"window: {by: [k], order_by: [n], compute: {n: lead(n), s: running_max(s)}}",
	"window: {compute: {n: sum(n)}}",
	"window: {order_by: [n], compute: {n: lag(n), s: list_distinct(s)}}",
	"join: {source: OTHER, keys: [k, n, s], type: full}",
	"write_table: {connection: db, table: NAME}",
}

func drawPipeline(random *rand.Rand) string {
	var text strings.Builder
	shared := random.IntN(2) == 0
	if shared {
		text.WriteString(toErrors + "\n")
	}
	count := 3 + random.IntN(6)
	for i := range count {
		name := fmt.Sprint("s", i)
		if i == 0 || random.IntN(8) == 0 {
			fmt.Fprintf(&text, "%s, read_csv: {path: in.csv, fields: {k: int, n: int, s: string}}\n", name)
			continue
		}
		from := random.Perm(i)[:min(i, 1+random.IntN(4)/3)]
		list := strings.ReplaceAll(strings.Trim(fmt.Sprint(from), "[]"), " ", ", s")
		step := drawnSteps[random.IntN(len(drawnSteps))]
		step = strings.NewReplacer("OTHER", fmt.Sprint("s", random.IntN(i)), "NAME", name).Replace(step)
		if random.IntN(4) == 0 {
			step += ", " + toErrors
			shared = true
		}
		fmt.Fprintf(&text, "%s, from: [s%s], %s\n", name, list, step)
	}
	fields := []string{"k", "n, s", "k, n, s"}[random.IntN(3)]
	fmt.Fprintf(&text, "out, from: s%d, write_csv: {path: out.csv, fields: [%s]}\n", count-1, fields)
	if shared {
		text.WriteString("bad, write_csv: {path: bad.csv}")
	}
	return text.String()
}

// Whatever the shape of a pipeline, its plan passes checkPlan.
func TestDrawnPipelines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range *pipelines {
		build(t, drawPipeline(random))
	}
}
