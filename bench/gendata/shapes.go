package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"
)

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
