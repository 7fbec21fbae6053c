package outputs

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/internal/inputs"
	"github.com/sluice-etl/sluice/runtime/spec"
)

func FuzzNames(f *testing.F) {
	for _, value := range []string{"../x", "_null", "", "@null", "x=y", "NULL", inputs.HiveNull, "%41", "\xE9"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if name := startOfName.escape(value); !filepath.IsLocal(name) || name != filepath.Base(name) || strings.ContainsAny(name[:1], "._") {
			t.Fatalf("%q is named %q", value, name)
		}
		if value == spec.NullValue {
			return
		}
		for _, at := range []place{withinName, startOfName, afterKey} {
			name := at.escape(value)
			back, err := url.PathUnescape(name)
			if err != nil || name == at.escape(spec.NullValue) || value != "" && (back != value || name == at.escape("")) {
				t.Fatalf("%q is named %q, which does not give it back", value, name)
			}
			if !at.matcherFor(func(read string) bool { return read == value })(name) {
				t.Fatalf("%q is named %q, which would never be stale", value, name)
			}
		}
	})
}
