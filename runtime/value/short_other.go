//go:build !amd64 || purego

package value

func shortVectors(*[64]Short, []int64, *shortForm) (done int, long uint64) { return 0, 0 }
