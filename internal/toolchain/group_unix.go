//go:build unix

package toolchain

import (
	"os/exec"
	"syscall"
)

// cancelWithChildren makes the compilers and linkers of a go command end with it.
func cancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
