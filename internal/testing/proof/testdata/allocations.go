// This takes the place of a pipeline's main.go. It runs the pipeline on one input, and prints its allocations.

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"

	"github.com/sluice-etl/sluice/runtime/engine"
)

func main() {
	account := pipeline.Run(context.Background(), engine.Config{Threads: 2, Given: map[string]string{"input": os.Args[len(os.Args)-1]}})
	if account.Cause != nil {
		log.Fatal(account.Cause.Message)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println(stats.Mallocs)
}
