package report

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

const largestSize = 1 << 60

// ParseBytes reads a size such as 256MiB or 1.5GB. K, M, G and T alone are powers of 1024, as for Java and Docker.
func ParseBytes(text string) (int64, error) {
	end := strings.LastIndexAny(text, "0123456789") + 1
	number, err := strconv.ParseFloat(text[:end], 64)
	bytes := number * unit(strings.ToUpper(strings.TrimSpace(text[end:])))
	if err != nil || strings.Trim(text[:end], "0123456789.") != "" || bytes < 1 || bytes > largestSize {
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
