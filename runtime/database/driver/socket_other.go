//go:build !linux

package driver

func (*gatherer) gather() bool { return false }
