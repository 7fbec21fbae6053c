package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/sluice-etl/sluice/runtime/logs"
)

// openLog leaves the session with a log, even if the log file cannot be opened.
func (s *session) openLog() (closeLog func(), err error) {
	s.out = s.console
	s.log = logs.New(s.out, s.level, s.jsonLog)
	if s.logfile == "" {
		return func() {}, nil
	}
	file, err := openForAppend(s.logfile)
	if err != nil {
		return func() {}, fmt.Errorf("cannot open the log file: %w", err)
	}
	onConsole := s.log
	kept := &logFile{file: file, warn: func(err error) {
		onConsole.Printf(logs.Error, s.subject, "the log file lacks lines from here on: %v; the run goes on", err)
	}}
	s.out = io.MultiWriter(s.console, kept)
	s.log = logs.New(s.out, s.level, s.jsonLog)
	return func() { kept.check(file.Close()) }, nil
}

func openForAppend(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

// logFile never fails the run, and warns of the first line that it loses.
type logFile struct {
	file   *os.File
	warn   func(error)
	warned sync.Once
}

func (f *logFile) Write(text []byte) (int, error) {
	_, err := f.file.Write(text)
	f.check(err)
	return len(text), nil
}

func (f *logFile) check(err error) {
	if err != nil {
		f.warned.Do(func() { f.warn(err) })
	}
}
