// Package draft writes a first pipeline for some data. It is the one place where Sluice guesses, and it marks each
// guess that the sample could not settle.
package draft

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/sluice-etl/sluice/runtime/spec"
)

// Pipeline is a draft: one reader, a file for its rows, and one for its rejects.
type Pipeline struct {
	name string
	// basis completes "Drafted from".
	basis string
	// params are those that the reader's options refer to.
	params []option
	// connection describes the database that the reader names, if it reads one.
	connection []option
	// copy, for a table, is the options of a step that would write its twin.
	copy string
	// reader is the kind of the first step.
	reader  string
	options []option
	fields  []field
	// omissions say which columns are left out, and why.
	omissions []string
}

// remark is a comment on a line of the draft.
type remark struct {
	text string
	// doubt marks a guess that the user must check.
	doubt bool
}

func note(format string, args ...any) remark { return remark{text: fmt.Sprintf(format, args...)} }

func doubt(format string, args ...any) remark { return remark{fmt.Sprintf(format, args...), true} }

// option is a key and its value, which is already YAML.
type option struct {
	key, value string
	remark
}

type field struct {
	spec.Field
	remark
}

// Doubts returns the guesses that the user must check. The YAML has them as comments.
func (p *Pipeline) Doubts() (doubts []string) {
	for _, o := range p.options {
		if o.doubt {
			doubts = append(doubts, o.key+": "+o.text)
		}
	}
	for _, f := range p.fields {
		if f.doubt {
			doubts = append(doubts, f.Name+": "+f.text)
		}
	}
	return append(doubts, p.omissions...)
}

// FromFile drafts a pipeline that reads a file, or the files of a glob. The extension tells the format.
func FromFile(path string) (*Pipeline, error) {
	base := strings.ToLower(filepath.Base(path))
	base = spec.WithoutCompression(base)
	stem, _, _ := strings.Cut(base, ".")
	p := &Pipeline{
		name:    identifier(stem, "data"),
		params:  []option{{key: "input", value: scalar(path)}},
		options: []option{{key: "path", value: "${input}"}},
	}
	read := p.readCSV
	switch filepath.Ext(base) {
	case ".parquet", ".parq", ".pq":
		read = p.readParquet
	case ".json", ".jsonl", ".ndjson":
		read = p.readJSON
	case ".xlsx", ".xlsm", ".xls":
		read = p.readXLSX
	}
	if err := read(path); err != nil {
		return nil, err
	}
	if len(p.fields) == 0 {
		return nil, fmt.Errorf("%s: there is no column that a field can hold", path)
	}
	return p, nil
}
