package outputs_test

import (
	"errors"
	"os"
	"testing"

	"github.com/sluice-etl/sluice/runtime/report"
)

func TestAFailedRenameLeavesEveryFileAsItWas(t *testing.T) {
	for _, j := range []job{{}, {append: true}, {deleteStale: true}, {rejects: true}} {
		before := tree{"out/a.csv": "h\nold\n", "out/stale.csv": "old"}
		before.enter(t)
		was, err := os.Stat("out/a.csv")
		must(t, err)
		j.path, j.lines, j.alsoPath = "out/*.csv", []string{"a", "new"}, "last.csv"
		run := j.stage(t.Context())
		run.Publisher.BeforePublishing(1, func() (func(), error) { return func() {}, os.Mkdir("last.csv", 0o777) })
		account := run.Finish()
		expect(t, account, "; every file is as it was")
		before.check(t)
		if now, _ := os.Stat("out/a.csv"); !os.SameFile(was, now) || account.Committed || len(account.Files)+len(account.Removed) > 0 {
			t.Errorf("%+v: the file is another, or the report is %+v", j, account)
		}
	}
}

// object is a change in a bucket.
type object struct {
	path string
	err  error
}

func (o object) Describe() report.File { return report.File{Path: o.path} }
func (o object) Apply(bool) error      { return o.err }
func (object) Reversible() bool        { return false }
func (object) Undo() error             { return errors.ErrUnsupported }

func TestAFailureListsWhatCannotBeTakenBack(t *testing.T) {
	before := old("out/a.csv out/stale.csv")
	before.enter(t)
	run := job{path: "out/*.csv", deleteStale: true, lines: []string{"a"}}.stage(t.Context())
	run.Publisher.Stage(1, object{path: "s3://lake/new"})
	run.Publisher.BeforePublishing(1, func() (func(), error) {
		run.Publisher.StageRemoval(1, object{path: "s3://lake/gone"})
		run.Publisher.StageRemoval(1, object{"s3://lake/stuck", errors.New("denied")})
		return func() {}, nil
	})
	account := run.Finish()
	expect(t, account, "denied; already published: s3://lake/new; already removed: s3://lake/gone")
	before.check(t)
	if !account.Committed || len(account.Files) != 1 || len(account.Removed) != 1 {
		t.Errorf("the report is %+v", account)
	}
}

// rival publishes a file of its own, and fails.
type rival struct{ object }

func (r rival) Apply(bool) error {
	return errors.Join(os.WriteFile("theirs", []byte("theirs"), 0o666), os.Rename("theirs", r.path), errors.New("denied"))
}

func TestGoingBackSparesWhatAnotherRunHasWrittenSince(t *testing.T) {
	old("out.csv").enter(t)
	run := job{path: "out.csv"}.stage(t.Context())
	run.Publisher.Stage(1, rival{object{path: "out.csv"}})
	expect(t, run.Finish(), "already published: out.csv")
	tree{"out.csv": "theirs"}.check(t)
}
