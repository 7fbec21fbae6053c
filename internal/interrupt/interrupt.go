// Package interrupt lets a signal end a command wherever it stands, and leave nothing behind. Compiling does not
// heed a context, so the command is not asked to return: what it would have cleaned up is registered here.
package interrupt

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

// patience is how long a signal waits for a write or a clean-up that is stuck.
const patience = 3 * time.Second

var (
	// mu is held for good once a signal has come, so that nothing new starts.
	mu      sync.Mutex
	pending []*func()
	caught  = make(chan os.Signal, 1)
)

// Notify relays the signals that end a command. Under nohup, a hang-up is none of them.
func Notify(c chan<- os.Signal) {
	signal.Notify(c, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(c, syscall.SIGHUP)
	}
}

// Watch makes the first signal kill the programs of [Run], remove the folders of [TempDir], and call exit.
func Watch(exit func()) {
	Notify(caught)
	go func() {
		<-caught
		time.AfterFunc(patience, exit)
		mu.Lock()
		for _, undo := range slices.Backward(pending) {
			(*undo)()
		}
		exit()
	}()
}

// Release undoes [Watch], before the process makes way for a program that has its own answer to signals.
func Release() { signal.Stop(caught) }

// Postpone keeps a signal waiting until resume is called, so that a file is not left half written. In between,
// nothing else of this package may be called.
func Postpone() (resume func()) {
	mu.Lock()
	return mu.Unlock
}

// TempDir is [os.MkdirTemp] for a folder that a signal removes, unless the caller has.
func TempDir(parent, pattern string) (dir string, remove func(), err error) {
	defer Postpone()()
	dir, err = os.MkdirTemp(parent, pattern)
	if err != nil {
		return "", func() {}, err
	}
	removeAll := func() {
		// After a signal, the command may still be adding files.
		for range 20 {
			if os.RemoveAll(dir) == nil {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	forget := register(removeAll)
	return dir, func() { removeAll(); forget() }, nil
}

// Run runs a command of [exec.CommandContext], which a signal cancels as its context would.
func Run(cmd *exec.Cmd) error {
	cmd.WaitDelay = time.Second // its own children may hold its pipes open
	resume := Postpone()
	if err := cmd.Start(); err != nil {
		resume()
		return err
	}
	ended := make(chan struct{})
	forget := register(func() {
		_ = cmd.Cancel() // it may have ended already
		<-ended
	})
	resume()

	err := cmd.Wait()
	close(ended)
	forget()
	return err
}

// register is called with mu held.
func register(undo func()) (forget func()) {
	pending = append(pending, &undo)
	return func() {
		defer Postpone()()
		pending = slices.DeleteFunc(pending, func(other *func()) bool { return other == &undo })
	}
}
