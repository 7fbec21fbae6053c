package locale

import (
	"strings"
	"testing"

	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

func mask(t *testing.T, tag, format string) *value.DateMask {
	t.Helper()
	names, err := Names(tag)
	if err != nil {
		t.Fatal(err)
	}
	return value.MustDates(format, spec.Spelling{Names: names})
}

func TestEveryLocaleReadsWhatItWrites(t *testing.T) {
	for _, tag := range Tags() {
		for _, format := range []string{"EEE d MMM yyyy", "EEEE, d MMMM yyyy", "dd.MMM.yyyy"} {
			declared, undeclared := mask(t, tag, format), mask(t, tag, "")
			for day := int64(0); day < 365; day += 10 {
				text := string(declared.AppendDate(nil, day))
				if got, fault := value.ParseDate(text, declared); got != day || fault != value.OK {
					t.Fatalf("in %s, %q is day %d, not %d, and %s", tag, text, got, day, fault.Problem())
				}
				if got, fault := value.ParseDate(text, undeclared); got != day && fault == value.OK {
					t.Fatalf("in %s with no format, %q is day %d, not %d", tag, text, got, day)
				}
			}
		}
	}
}

func TestSpellingsOfRealFiles(t *testing.T) {
	for _, c := range []struct{ tag, written, others, refused string }{
		{"de", "5 Mär 2024", "5. März 2024|05-MÄR-2024|5 Mrz 2024|Di., 5. Mär. 2024", "5 Mar 2024|Mi, 5 Mär 2024"},
		{"de_CH", "5 Sep 2024", "5. Sept. 2024", "5 Se 2024"},
		{"fr-FR", "5 févr. 2024", "5 février 2024|05-FÉV-2024|lun. 5 févr 2024", "5 Feb 2024|5 jui 2024"},
		{"es", "5 mar. 2024", "mar 5, 2024|mar., 5 mar. 2024|5 marzo 2024", "5 marzipan 2024"},
		{"tr", "5 Eki 2024", "5 EKİM 2024", "5 Oct 2024"},
		{"en-GB", "5 Mar 2024", "March 5th, 2024", "5 Mär 2024"},
	} {
		declared, undeclared := mask(t, c.tag, "d MMM yyyy"), mask(t, c.tag, "")
		want, fault := value.ParseDate(c.written, declared)
		if got := string(declared.AppendDate(nil, want)); got != c.written || fault != value.OK {
			t.Errorf("in %s, %q %s, and is written as %q", c.tag, c.written, fault.Problem(), got)
		}
		for text := range strings.SplitSeq(c.written+"|"+c.others, "|") {
			if got, fault := value.ParseDate(text, undeclared); got != want {
				t.Errorf("in %s, %q is day %d, not %d, and %s", c.tag, text, got, want, fault.Problem())
			}
		}
		for text := range strings.SplitSeq(c.refused, "|") {
			if _, fault := value.ParseDate(text, undeclared); fault == value.OK {
				t.Errorf("in %s, %q is read", c.tag, text)
			}
		}
	}
}
