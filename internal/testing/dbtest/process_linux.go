package dbtest

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs the servers for root, whom PostgreSQL refuses.
const nobody = 65534

func giveAway(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// confine makes sure that a server ends with the test, even if that is killed.
func confine(cmd *exec.Cmd, asNobody bool) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if asNobody && os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}
