package inputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
)

// Failure words an error that was met while reading a file. An [engine.InputError] is left as it is, and a fault
// of the store does not become one, since the input is not to blame.
func Failure(name string, err error) error {
	_, worded := errors.AsType[*engine.InputError](err)
	_, outage := errors.AsType[unreachable](err)
	switch {
	case worded || outage:
		return err
	case errors.Is(err, storage.ErrChanged):
		return Changed(name)
	case errors.Is(err, fs.ErrNotExist):
		return engine.InputErrorf(name, 0, "there is no such file")
	}
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		err = path.Err
	}
	if storage.IsFault(err) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return unreachable{fmt.Errorf("%s: cannot be read: %w", name, err)}
	}
	return engine.InputErrorf(name, 0, "cannot be read: %v", err)
}

type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// Changed returns the error for a file that was written to during the run.
func Changed(name string) error {
	return engine.InputErrorf(name, 0, "the file changed while it was being read; run again once it is complete")
}

// Empty returns the error for a file with nothing in it, or nil if the reader allows one.
func Empty(name string, input spec.Input) error {
	if input.AllowEmpty {
		return nil
	}
	return engine.InputErrorf(name, 0, "the file is empty; if that is normal, set allow_empty: true")
}
