package mail

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-etl/sluice/runtime/report"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
	"github.com/sluice-etl/sluice/runtime/workflow"
)

// attachment is a file that the mail is to carry. If it cannot, the mail is still sent, and says so.
type attachment struct {
	path    string
	content []byte
	// omitted says why it is not attached.
	omitted error
}

func (f *attachment) note() string {
	if f.omitted != nil {
		return fmt.Sprintf("Not attached: %s (%v)", f.path, f.omitted)
	}
	return "Attached: " + f.path
}

// findAttachments reads the files that exist and fit.
func findAttachments(a *workflow.Attempt, options spec.Mail) (files []*attachment) {
	room, seen := options.AttachLimit, map[string]bool{}
	add := func(path string) {
		if storage.Remote(path) {
			files = append(files, &attachment{path: path, omitted: errors.New("it is in object storage")})
			return
		}
		absolute, _ := filepath.Abs(path)
		f := &attachment{path: cmp.Or(absolute, path)}
		if !seen[f.path] {
			f.content, f.omitted = readWithin(path, room, options.AttachLimit)
			seen[f.path], files = true, append(files, f)
			room -= int64(len(f.content))
		}
	}
	for _, file := range a.Files() {
		if options.AttachRejects && file.Rejects && file.Rows > 0 {
			add(cmp.Or(file.Unmasked, file.Path))
		}
	}
	for _, template := range options.Attach {
		pattern := a.Expand(template)
		found, err := a.FindAll(template)
		if len(found) == 0 && pattern != "" {
			files = append(files, &attachment{path: pattern, omitted: cmp.Or(err, errors.New("no file matches"))})
		}
		for _, path := range found {
			add(path)
		}
	}
	return files
}

func readWithin(path string, room, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a plain file")
	case info.Size() > room:
		return nil, fmt.Errorf("its %s would pass the limit of %s", report.Bytes(info.Size()), report.Bytes(limit))
	}
	return os.ReadFile(path)
}

// dropLargest makes room in the letter, and reports whether there was an attachment left to drop.
func (l *letter) dropLargest(why error) bool {
	var largest *attachment
	for _, f := range l.files {
		if f.omitted == nil && (largest == nil || len(f.content) > len(largest.content)) {
			largest = f
		}
	}
	if largest != nil {
		largest.omitted = why
	}
	return largest != nil
}

// dropAll drops every attachment, and reports whether there was any.
func (l *letter) dropAll(refusal error) (had bool) {
	for l.dropLargest(fmt.Errorf("the server refused the mail with it: %w", refusal)) {
		had = true
	}
	return had
}

func (l *letter) notes() string {
	var notes []string
	for _, f := range l.files {
		notes = append(notes, f.note())
	}
	return strings.Join(notes, "\n")
}
