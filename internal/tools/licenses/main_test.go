package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const modules = `
-- go.mod --
module example.com/app
go 1.26
require (
	example.com/lib v1.0.0
	example.com/windows v1.0.0
)
replace example.com/lib => ./lib
replace example.com/windows => ./windows
-- LICENSE --
the program's own
-- app.go --
package app
import (_ "unsafe"; _ "example.com/lib/copied")
-- app_windows.go --
package app
import _ "example.com/windows"
-- lib/go.mod --
module example.com/lib
-- lib/LICENSE.md --
the library's terms
-- lib/NOTICE --
a notice
-- lib/copied/COPYING --
other terms
-- lib/copied/license.go --
package copied
-- lib/unlinked/LICENSE --
not linked
-- windows/go.mod --
module example.com/windows
-- windows/NOTICE --
a notice is no licence
-- windows/windows.go --
package windows
`

func TestGather(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(modules)), "."); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := gather(&out, []string{"linux/amd64"}, []string{"."}); err != nil {
		t.Fatal(err)
	}
	got := regexp.MustCompile(`(?m)^==== example.*`).FindAllString(out.String(), -1)
	want := []string{
		"==== example.com/lib v1.0.0: LICENSE.md", "==== example.com/lib v1.0.0: NOTICE",
		"==== example.com/lib v1.0.0: copied/COPYING",
	}
	if !slices.Equal(got, want) || !strings.HasPrefix(out.String(), "==== Go: LICENSE\n\nCopyright") ||
		!strings.Contains(out.String(), "\nthe library's terms\n") {
		t.Errorf("got:\n%s", &out)
	}

	err := gather(os.Stdout, []string{"linux/amd64", "windows/amd64"}, []string{"."})
	if err == nil || !strings.Contains(err.Error(), "example.com/windows v1.0.0 has no licence file") {
		t.Errorf("a module without a licence gave %v", err)
	}
}
