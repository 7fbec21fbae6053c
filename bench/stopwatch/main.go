//go:build unix

// Command stopwatch runs the command in its arguments. It then prints a last line with the nanoseconds of wall time and
// of CPU time, and the peak of resident bytes. It fails if the command does.
//
// Linux counts a parent's peak in that of its child, so the parent has to be a program as small as this one.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: stopwatch COMMAND [ARGUMENT...]")
	}
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	wall := time.Since(began)
	var peak int64
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		peak = usage.Maxrss
	}
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	fmt.Printf("\n%d %d %d\n", wall, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), peak)
	os.Exit(cmd.ProcessState.ExitCode())
}
