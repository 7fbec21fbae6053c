package json

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/internal/readtest"
	"github.com/sluice-etl/sluice/runtime/spec"
)

const salesFields = "order_id:int order_date:date customer_id state postal_code status product quantity:int unit_price:decimal(8,2) comment"

func sales(rows int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	statuses := []string{"paid", "shipped", "pending", "refunded"}
	comments := []string{"null", "null", "null", `"call before delivery"`, `"livraison prévue à midi"`, `"the \"blue\" one"`}
	records := make([]string, rows)
	for i := range records {
		records[i] = fmt.Sprintf(`{"order_id":%d,"order_date":"2025-%02d-%02d","customer_id":"C%08d","state":"GA","postal_code":"%05d",`+
			`"status":%q,"product":"SKU-%06d-C","quantity":%d,"unit_price":%d.%02d,"comment":%s}`,
			i, 1+random.IntN(12), 1+random.IntN(28), random.IntN(1e6), random.IntN(1e5),
			statuses[random.IntN(4)], random.IntN(1e5), 1+random.IntN(50), random.IntN(500), random.IntN(100), comments[random.IntN(6)])
	}
	return records
}

// readSales reads every field on one thread, and copies the rows if there is an output.
func readSales(t testing.TB, path string, copied bool) {
	in := input(salesFields, path)
	account := readtest.Run(engine.Config{Threads: 1}, func(run *engine.Run) engine.Phase {
		reader := NewReader(run, 0, spec.ReadJSON{Input: in}, nil)
		writer := NewWriter(run, 1, spec.WriteJSON{Output: spec.Output{Path: "-", Fields: in.Fields}}, nil)
		return engine.Phase{Source: reader, Targets: []engine.Output{{Step: 1, Target: writer}}, Worker: func(b *engine.Block) func() {
			c, out := reader.Attach(b), writer.Attach(b)
			return func() {
				for row := range b.Rows {
					if at := c.Seek(row); copied {
						readtest.Copy(out, 0, c.Columns, at)
						out.End()
					}
				}
			}
		}}
	})
	if account.Cause != nil {
		t.Fatal(account.Cause.Message)
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	const rows = 20_000
	records := sales(rows)
	for i := 0; i < rows; i += 3 {
		records[i] = strings.Replace(records[i], `"state":"GA",`, `"extra": {"a":[1]}, `, 1)
	}
	path := readtest.File(t, "in.json", strings.Join(records, "\n"))
	if allocations := testing.AllocsPerRun(1, func() { readSales(t, path, true) }); allocations > rows/20 {
		t.Errorf("%v allocations for %d rows", allocations, rows)
	}
}

func BenchmarkSales(b *testing.B) {
	const rows = 200_000
	records := sales(rows)
	lines := strings.Join(records, "\n")
	for _, c := range []struct {
		name, text string
		copied     bool
	}{
		{"lines", lines, false},
		{"sparse", strings.ReplaceAll(lines, `"status":"paid",`, ""), false},
		{"array", "[" + strings.Join(records, ",\n") + "]", false},
		{"copy", lines, true},
	} {
		b.Run(c.name, func(b *testing.B) {
			path := readtest.File(b, "in.json", c.text)
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				readSales(b, path, c.copied)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
