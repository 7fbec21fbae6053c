package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/lists"
)

// File is the outline of a definition, a project's file or an environment file.
type File struct {
	// Path starts at the project's folder. Kind and Name tell the file again if it has moved.
	Path, Kind, Name string
	Elements         []Element
	// Calls holds the paths of the project's other definitions that it runs, directly or not.
	Calls []string
	// Broken says that it has a mistake, and so no elements.
	Broken bool
}

// Report is the result of a comparison. The zero value says that nothing has changed.
type Report struct {
	// Files lists what has changed in a project. It is empty if only two files were compared.
	Files    []FileChange
	Sections []Section
}

// IsEmpty reports whether nothing has changed.
func (r Report) IsEmpty() bool { return len(r.Files)+len(r.Sections) == 0 }

// FileChange says in one line what has become of a file.
type FileChange struct {
	// Status is added, removed, moved, changed or broken.
	Status, Kind, Path string
	Topics             []Topic
	MovedFrom          string
	// Runs holds those of its callees that have changed.
	Runs []string
}

// Section holds the changes that some files have in common.
type Section struct {
	Paths []string
	// Status is added or removed for the one file that it is about, and else empty.
	Status  string
	Changes []Change
}

// CompareFiles lists the changes from one file to another.
func CompareFiles(old, current File) (r Report) {
	if changes := compare(old.Elements, current.Elements); len(changes) > 0 {
		r.Sections = []Section{{Changes: changes}}
	}
	return r
}

// CompareProjects lists the changes from one set of files to another. A change that several files have, as they do
// when something that they share is edited, is listed once for them all.
func CompareProjects(old, current []File) (r Report) {
	earlier, removed := pair(old, current)
	var shared sharedChanges
	var whole []Section
	changed := map[string]bool{}
	rows := make([]FileChange, len(current))
	for i, file := range current {
		row, was := FileChange{Kind: file.Kind, Path: file.Path}, earlier[file.Path]
		switch {
		case file.Broken || was != nil && was.Broken:
			row.Status = "broken"
		case was == nil:
			row.Status = "added"
			whole = append(whole, Section{[]string{file.Path}, row.Status, compare(nil, file.Elements)})
		default:
			for _, change := range compare(was.Elements, file.Elements) {
				shared.add(file.Path, change)
				row.Status, row.Topics, changed[file.Path] = "changed", append(row.Topics, change.Topic), true
			}
			if was.Path != file.Path {
				row.Status, row.MovedFrom = "moved", was.Path
			}
		}
		row.Topics = slices.Compact(row.Topics)
		rows[i] = row
	}
	for i, row := range rows {
		row.Runs = lists.Filter(current[i].Calls, func(path string) bool { return changed[path] })
		if len(row.Runs) > 0 {
			row.Status = cmp.Or(row.Status, "changed")
		}
		if row.Status != "" {
			r.Files = append(r.Files, row)
		}
	}
	for _, file := range removed {
		r.Files = append(r.Files, FileChange{Status: "removed", Kind: file.Kind, Path: file.Path})
		// Of a file that is gone, only what is no longer written matters.
		gone := slices.DeleteFunc(compare(file.Elements, nil), func(c Change) bool { return c.Topic != Destinations })
		whole = append(whole, Section{[]string{file.Path}, "removed", gone})
	}
	slices.SortFunc(r.Files, func(a, b FileChange) int { return cmp.Compare(a.Path, b.Path) })
	whole = slices.DeleteFunc(whole, func(s Section) bool { return len(s.Changes) == 0 })
	r.Sections = append(shared.sections(), whole...)
	return r
}

// pair finds the earlier state of each current file: that of its path, or else the one that is gone and has its name.
func pair(old, current []File) (earlier map[string]*File, removed []File) {
	earlier = map[string]*File{}
	for _, file := range current {
		earlier[file.Path] = nil
	}
	var gone []File
	for _, file := range old {
		if _, stays := earlier[file.Path]; stays {
			earlier[file.Path] = &file
		} else {
			gone = append(gone, file)
		}
	}
	for _, file := range gone {
		at := slices.IndexFunc(current, func(f File) bool {
			return earlier[f.Path] == nil && !f.Broken && f.Kind == file.Kind && f.Name == file.Name
		})
		if at < 0 || file.Broken {
			removed = append(removed, file)
		} else {
			earlier[current[at].Path] = &file
		}
	}
	return earlier, removed
}

// sharedChanges holds each distinct change once, with the files that have it.
type sharedChanges struct {
	changes []Change
	paths   map[string][]string // by the change's identity
}

func (c Change) identity() string {
	return fmt.Sprintf("%d %q %q %s %s", c.Topic, c.Element, c.Key, cell(c.Old), cell(c.New))
}

func (s *sharedChanges) add(path string, change Change) {
	if s.paths == nil {
		s.paths = map[string][]string{}
	}
	id := change.identity()
	if s.paths[id] == nil {
		s.changes = append(s.changes, change)
	}
	s.paths[id] = append(s.paths[id], path)
}

// sections puts together the changes that the same files have. The section with the weightiest change comes first.
func (s *sharedChanges) sections() (sections []Section) {
	sortByTopic(s.changes)
	at := map[string]int{}
	for _, change := range s.changes {
		paths := s.paths[change.identity()]
		key := strings.Join(paths, "\x00")
		if _, ok := at[key]; !ok {
			at[key], sections = len(sections), append(sections, Section{Paths: paths})
		}
		sections[at[key]].Changes = append(sections[at[key]].Changes, change)
	}
	return sections
}
