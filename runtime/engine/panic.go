package engine

import (
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// CallsFile is the generated file through which every function of a user's is called. A panic is traced by it, which
// costs a call nothing.
const CallsFile = "calls/sluice_calls.go"

// DescribePanic says whose fault a panic is, and where it came from. It must be called while that is being recovered.
func DescribePanic(thrown any) string {
	frames := usersFrames()
	if len(frames) == 0 {
		return strings.TrimSpace(fmt.Sprintf("internal error, which is a fault in Sluice: %v\n%s", thrown, debug.Stack()))
	}
	called := frames[len(frames)-1]
	inItsPackage := func(f runtime.Frame) bool { return path.Dir(f.File) == path.Dir(called.File) }
	own := frames[slices.IndexFunc(frames, inItsPackage)]
	var text strings.Builder
	fmt.Fprintf(&text, "the Go function %s panicked at %s:%d: %v",
		nameOf(called), path.Base(own.File), own.Line, thrown)
	for _, frame := range frames {
		fmt.Fprintf(&text, "\n  in %s (%s:%d)", nameOf(frame), path.Base(frame.File), frame.Line)
	}
	return text.String()
}

// usersFrames returns the calls that have led from generated code to the panic, the innermost first.
func usersFrames() []runtime.Frame {
	const shownCalls, ours = 30, "github.com/sluice-etl/sluice/runtime/"
	stack := make([]uintptr, 64)
	for runtime.Callers(0, stack) == len(stack) {
		stack = make([]uintptr, 2*len(stack))
	}
	var users []runtime.Frame
	reached := 0
	for frames, more := runtime.CallersFrames(stack[:runtime.Callers(0, stack)]), true; more; {
		var frame runtime.Frame
		switch frame, more = frames.Next(); {
		case strings.HasSuffix(frame.File, "/"+CallsFile):
			reached = len(users)
		case !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, ours):
			users = append(users, frame)
		}
	}
	if reached > shownCalls {
		return append(users[:shownCalls], users[reached-1])
	}
	return users[:reached]
}

// nameOf leaves out the generated function that Go names a closure after, once it has inlined the one that makes it.
func nameOf(frame runtime.Frame) string {
	name := path.Base(frame.Function)
	if inlined, ok := strings.CutPrefix(name, path.Dir(CallsFile)+".Call"); ok {
		_, name, _ = strings.Cut(inlined, ".")
	}
	return name
}
