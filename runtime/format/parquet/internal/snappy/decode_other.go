//go:build !amd64 || purego

package snappy

func decode(dst, src []byte, _ int) bool { return decodePortable(dst, src) }
