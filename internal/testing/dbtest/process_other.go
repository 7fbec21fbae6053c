//go:build !linux

package dbtest

import "os/exec"

func giveAway(string) error { return nil }

func confine(*exec.Cmd, bool) {}
