// Command gendata writes the benchmark's inputs. The same -rows and -seed always give the same bytes.
//
//	go run ./bench/gendata -rows 5000000 -dir data sales wide text sensors
package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

var dataSets = map[string]func(rng *rand.Rand, dir string, rows int){
	"sales": writeSales, "wide": writeWide, "text": writeText, "sensors": writeSensors,
}

func main() {
	rows := flag.Int("rows", 5_000_000, "rows in sales.csv; the other files are of about its size")
	seed := flag.Uint64("seed", 1, "random seed")
	dir := flag.String("dir", ".", "output folder")
	flag.Parse()
	for _, name := range flag.Args() {
		if dataSets[name] == nil {
			log.Fatalf("there is no data set %q", name)
		}
		dataSets[name](rand.New(rand.NewPCG(*seed, 0)), *dir, *rows)
	}
}

func pick(rng *rand.Rand, from []string) string { return from[rng.IntN(len(from))] }

func write(path string, body func(*bufio.Writer)) {
	folderErr := os.MkdirAll(filepath.Dir(path), 0o755)
	f, err := os.Create(path)
	if err != nil {
		log.Fatal(cmp.Or(folderErr, err))
	}
	w := bufio.NewWriterSize(f, 1<<20)
	body(w)
	if err := errors.Join(w.Flush(), f.Close()); err != nil {
		log.Fatal(err)
	}
}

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

// writeWide writes 100 columns, which are in turn an int, a code, a decimal, a date and a word.
func writeWide(rng *rand.Rand, dir string, rows int) {
	write(filepath.Join(dir, "wide.csv"), func(w *bufio.Writer) {
		names := make([]string, 100)
		for i := range names {
			names[i] = fmt.Sprint("c", i)
		}
		fmt.Fprintln(w, strings.Join(names, ","))
		for range rows / 8 {
			for i := range len(names) / 5 {
				if i > 0 {
					fmt.Fprint(w, ",")
				}
				fmt.Fprintf(w, "%d,%s,%d.%02d,2025-%02d-%02d,%s",
					rng.IntN(10000), pick(rng, states), rng.IntN(1000), rng.IntN(100), 1+rng.IntN(12),
					1+rng.IntN(28), pick(rng, statuses))
			}
			fmt.Fprintln(w)
		}
	})
}

var words = strings.Fields(`the a my our order parcel invoice refund delivery was is has not never still again
	late damaged missing wrong arrived charged twice, please thanks, however, call me about it. today yesterday café
	naïve 12 300 2025 support account`)

// writeText writes support tickets of about 400 bytes. Nearly all are quoted, and one in ten holds a mail address.
func writeText(rng *rand.Rand, dir string, rows int) {
	write(filepath.Join(dir, "text.csv"), func(w *bufio.Writer) {
		fmt.Fprintln(w, "ticket,channel,body")
		for ticket := range rows / 5 {
			body := make([]string, 10+rng.IntN(120))
			for i := range body {
				body[i] = pick(rng, words)
			}
			switch at := 1 + rng.IntN(len(body)-2); rng.IntN(10) {
			case 0:
				body[at] = fmt.Sprintf("user.%d@example.%s", rng.IntN(100000), pick(rng, []string{"com", "org", "net"}))
			case 1:
				body[at] = `""urgent""`
			case 2:
				body[at] = "regards\n@shop"
			}
			text := strings.Join(body, " ")
			if strings.ContainsAny(text, ",\"\n") {
				text = `"` + text + `"`
			}
			fmt.Fprintf(w, "%d,%s,%s\n", ticket, pick(rng, []string{"mail", "chat", "phone", "web"}), text)
		}
	})
}

// writeSensors writes timestamped floats. Nine readings in ten come from one of the 20 sites.
func writeSensors(rng *rand.Rand, dir string, rows int) {
	write(filepath.Join(dir, "sensors.csv"), func(w *bufio.Writer) {
		fmt.Fprintln(w, "taken,site,sensor,temperature,pressure")
		taken := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
		for range rows * 3 / 2 {
			taken = taken.Add(time.Duration(rng.IntN(4000)) * time.Millisecond)
			site := 0
			if rng.IntN(10) == 0 {
				site = 1 + rng.IntN(19)
			}
			fmt.Fprintf(w, "%s,site-%02d,%d,%.4f,%.3f\n",
				taken.Format("2006-01-02 15:04:05.000"), site, rng.IntN(500), 12+rng.NormFloat64()*10,
				1013+rng.NormFloat64()*15)
		}
	})
}
