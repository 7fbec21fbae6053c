package csv

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
)

const salesFields = "order_id:int order_date:date customer_id state postal_code status product quantity:int unit_price:decimal comment"

// salesDialects are the ways in which the sales are saved.
var salesDialects = []string{"plain", "quoted", "european", "spaced", "two colons", "trailing", "footer", "stray quotes", "rejected"}

// sales writes a file of orders, and returns the options that read it.
func sales(t testing.TB, dialect string, rows int) spec.ReadCSV {
	options := reading(salesFields)
	separator, lineEnd, date, price := ",", "\n", "%[1]d-%02[2]d-%02[3]d", "%d.%02d"
	switch dialect {
	case "european":
		separator, lineEnd, date, price = ";", "\r\n", "%02[3]d/%02[2]d/%[1]d", "%d,%02d"
		options.Marks.Decimal, options.Fields[1].Format = ",", "dd/MM/yyyy"
	case "spaced":
		separator = ", "
	case "two colons":
		separator, options.Separator = "::", "::"
	case "trailing":
		lineEnd = ",\n"
	case "footer":
		options.Footer = 1
	case "rejected":
		price = "n/a %d%d"
	}
	statuses := []string{"paid", "paid", "paid", "shipped", "shipped", "pending", "refunded"}
	comments := []string{"", "", "", "", "gift wrap", "leave at the front desk", "livraison prévue à midi", "call before delivery"}
	awkward := []string{"ring twice, then wait", `the "blue" one`, "gate code 4411\nsecond floor"}

	var text strings.Builder
	for _, f := range options.Fields {
		text.WriteString(f.Name + separator)
	}
	header := strings.TrimSuffix(text.String(), separator)
	text.Reset()
	text.WriteString(header + strings.TrimPrefix(lineEnd, ","))
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		cells := []string{
			fmt.Sprint(i + 1_000_000), fmt.Sprintf(date, 2024, 1+random.IntN(12), 1+random.IntN(28)), fmt.Sprintf("C%08d", random.IntN(1e6)),
			"TX", fmt.Sprintf("%05d", random.IntN(1e5)), statuses[random.IntN(len(statuses))], fmt.Sprintf("SKU-%06d-A", random.IntN(2e4)),
			fmt.Sprint(1 + random.IntN(40)), fmt.Sprintf(price, random.IntN(500), random.IntN(100)), comments[random.IntN(len(comments))],
		}
		if random.IntN(20) == 0 {
			cells[9] = awkward[random.IntN(len(awkward))]
		}
		for k, cell := range cells {
			if dialect == "quoted" || k == 9 && strings.ContainsAny(cell, ",\"\n") {
				cells[k] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		if dialect == "stray quotes" && i%100 == 0 {
			cells[6] = `12" pipe`
		}
		text.WriteString(strings.Join(cells, separator) + lineEnd)
	}
	text.WriteString(strings.Repeat("*** end ***\n", options.Footer))
	options.Paths = []string{writeFile(t, filepath.Join(t.TempDir(), "sales.csv"), text.String())}
	return options
}

// copySales reads the sales as generated code would, and writes them too if it is given a path.
func copySales(t testing.TB, options spec.ReadCSV, path string, threads int) {
	account := runPhase(t.Context(), engine.Config{Threads: threads}, "", func(run *engine.Run) engine.Phase {
		reader := NewReader(run, 0, options, nil, nil)
		writer := NewWriter(run, 1, spec.WriteCSV{Output: spec.Output{Path: path, Fields: fields(salesFields)}}, nil, nil)
		phase := engine.Phase{Source: reader, Worker: func(b *engine.Block) func() {
			in := reader.Attach(b)
			var out *format.Output
			if path != "" {
				out = writer.Attach(b)
			}
			return func() { copySalesBlock(b, in, out) }
		}}
		if path != "" {
			phase.Targets = []engine.Output{{Step: 1, Target: writer}}
		}
		return phase
	})
	if account.Status != report.Success {
		t.Fatal(account.Cause.Message)
	}
}

func copySalesBlock(b *engine.Block, in *format.Input, out *format.Output) {
	for row := range b.Rows {
		at := in.Seek(row)
		if b.Faulty() {
			for k := range in.Columns {
				in.Text(k)
			}
			b.Reject(0, row, in.Origin(row))
		} else if out != nil {
			readtest.Copy(out, 0, in.Columns, at)
			out.End()
		}
	}
}

func benchmarkSales(b *testing.B, dialect, path string) {
	const rows = 100_000
	options := sales(b, dialect, rows)
	best := time.Hour // other work on the machine only ever adds time
	for b.Loop() {
		began := time.Now()
		copySales(b, options, path, 1)
		best = min(best, time.Since(began))
	}
	b.ReportMetric(float64(best.Nanoseconds())/rows, "best-ns/row")
}

func BenchmarkRead(b *testing.B) {
	for _, dialect := range salesDialects {
		b.Run(dialect, func(b *testing.B) { benchmarkSales(b, dialect, "") })
	}
}

func BenchmarkReadAndWrite(b *testing.B) { benchmarkSales(b, "plain", os.DevNull) }

func TestRowsCostNoAllocation(t *testing.T) {
	const rows = 20_000 // the buffers of a run take up to 2,500 allocations, however many rows it has
	for _, dialect := range salesDialects {
		options := sales(t, dialect, rows)
		if n := testing.AllocsPerRun(1, func() { copySales(t, options, os.DevNull, 1) }); n > rows/4 {
			t.Errorf("%s: %v allocations for %d rows", dialect, n, rows)
		}
	}
}

func TestEveryDialectGivesThePlainFile(t *testing.T) {
	want, _ := os.ReadFile(sales(t, "plain", 5000).Paths[0])
	for _, dialect := range salesDialects[:7] {
		path := filepath.Join(t.TempDir(), "out.csv")
		copySales(t, sales(t, dialect, 5000), path, 3)
		if got, _ := os.ReadFile(path); string(got) != string(want) {
			t.Errorf("%s: the copy differs from the plain file", dialect)
		}
	}
}
