package engine_test

import (
	"path"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice-etl/sluice/runtime/engine"
)

func TestPlainPathMatchesOnlyItself(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a backslash is a separator")
	}
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.StringOfN(rapid.RuneFrom([]rune(`a_*?[]\^-é`)), 0, 3, -1)
		name, other := names.Draw(t, "name"), names.Draw(t, "other")
		glob := engine.PlainPath(name).Glob()
		for _, text := range []string{name, other} {
			if matches, err := path.Match(glob, text); err != nil || matches != (text == name) {
				t.Fatalf("%q matches %q: %t, %v", glob, text, matches, err)
			}
		}
	})
}
