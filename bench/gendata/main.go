// Command gendata writes the benchmark's inputs. The same -rows and -seed always give the same bytes.
//
//	go run ./bench/gendata -rows 5000000 -dir data sales wide text sensors
package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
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
