package cli

import (
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// console is standard error. On a terminal it can keep a status line below the log.
type console struct {
	// columns returns the terminal's width. It is nil if there is no terminal.
	columns func() int

	mu  sync.Mutex
	out io.Writer
	// shown is the width of the status line on the screen.
	shown int
}

func newConsole(proc process) *console {
	c := &console{out: proc.stderr}
	kind, _ := proc.getenv("TERM")
	if fd, ok := terminal(proc.stderr); ok && kind != "dumb" {
		c.columns = func() int {
			if width, _, err := term.GetSize(fd); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return c
}

func terminal(w io.Writer) (fd int, ok bool) {
	file, ok := w.(*os.File)
	if !ok {
		return 0, false
	}
	fd = int(file.Fd())
	return fd, term.IsTerminal(fd)
}

// Write never fails, so that a closed standard error does not keep the log from its file.
func (c *console) Write(text []byte) (int, error) {
	_, _ = c.writeTo(c.out, text)
	return len(text), nil
}

func (c *console) writeTo(w io.Writer, text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw("")
	return w.Write(text)
}

// status replaces the status line; "" removes it.
func (c *console) status(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(line)
}

// draw needs no escape sequences, which not every Windows console obeys.
func (c *console) draw(line string) {
	if line == "" && c.shown == 0 {
		return
	}
	runes := []rune(line)
	runes = runes[:min(len(runes), c.columns()-1)] // a line that wraps could not be erased
	_, _ = io.WriteString(c.out, "\r"+strings.Repeat(" ", c.shown)+"\r"+string(runes))
	c.shown = len(runes)
}

// share keeps rows that go to the same terminal out of the status line.
func (c *console) share(stdout io.Writer) io.Writer {
	if _, ok := terminal(stdout); !ok || c.columns == nil {
		return stdout
	}
	return sharedScreen{c, stdout}
}

type sharedScreen struct {
	console *console
	out     io.Writer
}

func (s sharedScreen) Write(text []byte) (int, error) { return s.console.writeTo(s.out, text) }
