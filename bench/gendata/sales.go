package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

var (
	states = strings.Fields("CA TX FL NY PA IL OH GA NC MI NJ VA WA AZ MA TN IN MO MD WI CO MN " +
		"SC AL LA KY OR OK CT UT IA NV AR MS KS NM NE ID WV HI NH ME MT RI DE SD ND AK VT WY")
	statuses = []string{"paid", "paid", "paid", "shipped", "shipped", "pending", "refunded"}
	segments = []string{"consumer", "corporate", "education", "government", "reseller"}
	comments = []string{
		"", "", "", "", "gift wrap", "leave at the front desk", "livraison prévue à midi", "call before delivery",
	}
	quoted = []string{`"ring twice, then wait"`, `"the ""blue"" one"`, "\"gate code 4411\nsecond floor\""}
)

// writeSales writes sales.csv, about 0.5% of whose rows are faulty, and customers.csv.
func writeSales(rng *rand.Rand, dir string, rows int) {
	customers := max(rows/5, 1)
	write(filepath.Join(dir, "customers.csv"), func(w *bufio.Writer) {
		fmt.Fprintln(w, "customer_id,name,segment")
		for _, i := range rng.Perm(customers) {
			fmt.Fprintf(w, "C%08d,Customer %d,%s\n", i, i, pick(rng, segments))
		}
	})
	write(filepath.Join(dir, "sales.csv"), func(w *bufio.Writer) {
		fmt.Fprintln(w, "order_id,order_date,customer_id,state,postal_code,status,product,quantity,unit_price,comment")
		for i := range rows {
			fmt.Fprintln(w, strings.Join(sale(rng, i+1, customers), ","))
		}
	})
}

// sale returns one row's fields. A faulty row has exactly one fault.
func sale(rng *rand.Rand, id, customers int) []string {
	cents := 99 + rng.IntN(49901)
	f := []string{
		strconv.Itoa(id),
		time.Date(2024, 1, 1+rng.IntN(730), 0, 0, 0, 0, time.UTC).Format(time.DateOnly),
		fmt.Sprintf("C%08d", rng.IntN(customers)),
		states[int(float64(len(states))*rng.Float64()*rng.Float64())], // skewed toward the first states
		fmt.Sprintf("%05d", rng.IntN(100000)),
		pick(rng, statuses),
		fmt.Sprintf("SKU-%06d-%c", rng.IntN(20000), 'A'+rng.IntN(4)),
		strconv.Itoa(1 + rng.IntN(40)),
		fmt.Sprintf("%d.%02d", cents/100, cents%100),
		pick(rng, comments),
	}
	if rng.IntN(20) == 0 {
		f[9] = pick(rng, quoted)
	}
	switch rng.IntN(1000) {
	case 0:
		f[1] = "2025-02-30"
	case 1:
		f[4] = f[4][:3]
	case 2:
		f[5] = "lost"
	case 3:
		f[7] = "0"
	case 4:
		f[8] = "n/a"
	}
	return f
}
