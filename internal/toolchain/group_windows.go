package toolchain

import "os/exec"

// cancelWithChildren has nothing to do: the console gives Ctrl-C to every process.
func cancelWithChildren(*exec.Cmd) {}
