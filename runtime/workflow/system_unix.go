//go:build unix

package workflow

import (
	"os/exec"
	"syscall"
)

const errOtherDevice = syscall.EXDEV

// cancelWithChildren gives a command a process group, so that SIGTERM reaches whatever it has started.
// The function that it returns kills those that are left.
func cancelWithChildren(cmd *exec.Cmd) (killRest func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // mostly there are none
}
