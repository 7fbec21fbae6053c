package workflow

import (
	"os/exec"

	"golang.org/x/sys/windows"
)

const errOtherDevice = windows.ERROR_NOT_SAME_DEVICE

// cancelWithChildren leaves it to exec to kill the command: Windows has no SIGTERM to send to a group.
func cancelWithChildren(*exec.Cmd) (killRest func()) { return func() {} }
