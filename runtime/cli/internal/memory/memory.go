// Package memory works out how much memory a run may use, and holds the Go runtime to it.
package memory

import (
	"errors"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
)

const (
	mebibyte = 1 << 20
	// fallback serves on a system that does not tell its memory.
	fallback = 1 << 30
	largest  = 1 << 60
)

// Default returns half of the container's limit, or else half of the machine's memory.
func Default() int64 {
	if bytes := available(); bytes > 0 {
		return bytes / 2
	}
	return fallback
}

// LimitHeap makes the garbage collector keep the process near a budget, unless GOMEMLIMIT has already set a limit.
// The headroom keeps a small budget from being spent on collecting: blocks in flight are outside it.
func LimitHeap(budget int64, threads int) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(budget + max(budget/4, 64*mebibyte, int64(threads)*4*mebibyte))
	}
}

// Parse reads a size such as 256MiB or 1.5GB. K, M, G and T alone are powers of 1024, as for Java and Docker.
func Parse(text string) (int64, error) {
	end := strings.LastIndexAny(text, "0123456789") + 1
	number, err := strconv.ParseFloat(text[:end], 64)
	bytes := number * unit(strings.ToUpper(strings.TrimSpace(text[end:])))
	if err != nil || strings.Trim(text[:end], "0123456789.") != "" || bytes < 1 || bytes > largest {
		return 0, errors.New("give a size with its unit, such as 256MiB or 2GB")
	}
	return int64(bytes), nil
}

// unit returns 0 for an unknown unit, and for none: a bare 256 is more likely a slip than 256 bytes.
func unit(name string) float64 {
	if name == "B" {
		return 1
	}
	for i, prefix := range []string{"K", "M", "G", "T"} {
		switch name {
		case prefix, prefix + "I", prefix + "IB":
			return math.Pow(1024, float64(i+1))
		case prefix + "B":
			return math.Pow(1000, float64(i+1))
		}
	}
	return 0
}
