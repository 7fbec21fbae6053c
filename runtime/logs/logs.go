// Package logs writes a run's log, at the levels that Apache Hop's users know, and masks secrets in it.
package logs

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// Level says how much is logged. Each level includes those before it.
type Level int

// The levels.
const (
	Nothing Level = iota
	Error
	Minimal
	Basic
	Detailed
	Debug
	RowLevel
)

var levelNames = [...]string{"NOTHING", "ERROR", "MINIMAL", "BASIC", "DETAILED", "DEBUG", "ROWLEVEL"}

// String returns the level's name in upper case.
func (l Level) String() string { return levelNames[l] }

// ParseLevel reads a level's name, in any letter case.
func ParseLevel(name string) (Level, error) {
	if i := slices.Index(levelNames[:], strings.ToUpper(name)); i >= 0 {
		return Level(i), nil
	}
	return 0, fmt.Errorf("%q is not a log level; use one of %s", name, strings.Join(levelNames[:], ", "))
}

// Logger writes whole lines, from any goroutine. A nil Logger logs nothing.
type Logger struct {
	*output
	// prefix goes before every subject.
	prefix string
}

type output struct {
	level   Level
	asJSON  bool
	secrets Secrets

	mu  sync.Mutex
	out io.Writer
}

// New returns a logger that writes text, or one JSON object a line.
func New(out io.Writer, level Level, asJSON bool) *Logger {
	return &Logger{output: &output{out: out, level: level, asJSON: asJSON}}
}

// Within returns a logger for what an action of a workflow calls. It shares the output and the secrets.
func (l *Logger) Within(action string) *Logger {
	if l == nil {
		return nil
	}
	return &Logger{output: l.output, prefix: l.prefix + action + "/"}
}

// Enabled reports whether messages of the level are written.
func (l *Logger) Enabled(level Level) bool { return l != nil && level != Nothing && level <= l.level }

// Hide keeps a secret out of every later message.
func (l *Logger) Hide(secret string) {
	if l != nil {
		l.secrets.Hide(secret)
	}
}

// Mask returns text without the hidden secrets.
func (l *Logger) Mask(text string) string {
	if l == nil {
		return text
	}
	return l.secrets.Mask(text)
}

// Printf logs a message about a subject, which is a pipeline or a step.
func (l *Logger) Printf(level Level, subject, format string, args ...any) {
	if !l.Enabled(level) {
		return
	}
	render := textLines
	if l.asJSON {
		render = jsonLine
	}
	text := render(time.Now().UTC(), level, l.prefix+subject, l.Mask(fmt.Sprintf(format, args...)))
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.out.Write(text) // a log that cannot be written must not fail the load
}

// textLines gives every line of a message the prefix, so that text from data cannot pose as a line of its own.
func textLines(now time.Time, level Level, subject, message string) (text []byte) {
	if level == Error {
		message = "ERROR: " + message
	}
	stamp := now.Format("2006/01/02 15:04:05")
	for line := range strings.SplitSeq(message, "\n") {
		text = fmt.Appendf(text, "%s - %s - %s\n", stamp, Printable(subject), Printable(line))
	}
	return text
}

func jsonLine(now time.Time, level Level, subject, message string) []byte {
	text, _ := json.Marshal(struct { // strings and times always marshal
		Time    time.Time `json:"time"`
		Level   string    `json:"level"`
		Subject string    `json:"subject"`
		Message string    `json:"message"`
	}{now, level.String(), subject, message})
	return append(text, '\n')
}

// Printable replaces the control characters of text, which could drive a terminal, with spaces.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
}
