package s3test

import (
	"os/exec"
	"syscall"
)

// confine makes sure that the server ends with the test, even if that is killed.
func confine(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
