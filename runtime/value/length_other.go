//go:build !amd64 || purego

package value

func continuationVectors(string) (done, count int) { return 0, 0 }
