package hop

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/sluice-etl/sluice/internal/hop/formula"
	"github.com/sluice-etl/sluice/internal/hop/pipeline"
	"github.com/sluice-etl/sluice/internal/hop/project"
	"github.com/sluice-etl/sluice/internal/hop/tree"
)

// dataSet is one of Hop's data sets. An empty cell is null.
type dataSet struct {
	fields []pipeline.Field
	rows   [][]string
}

// dataSetMasks are the masks of a data set's fields that have none.
var dataSetMasks = map[string]string{"3": "yyyyMMdd-HHmmss.SSS"}

// readDataSet reads the data set that a node of a unit test names.
func readDataSet(p *project.Project, named *tree.Node) (*dataSet, error) {
	metadata, err := p.Metadata("data set", named.Value(), named.Place(), "dataset")
	if err != nil {
		return nil, err
	}
	set := &dataSet{}
	for _, n := range metadata.All("dataset_fields") {
		typ, _ := formula.TypeOf(n.Text("field_type"), cmp.Or(n.Text("field_format"), dataSetMasks[n.Text("field_type")]))
		set.fields = append(set.fields, pipeline.Field{Name: n.Text("field_name"), Type: typ})
	}
	path, _ := p.Path(cmp.Or(metadata.Text("folder_name"), "${HOP_DATASETS_FOLDER}")+"/"+metadata.Text("base_filename"), p.Home, nil)
	data, err := tree.Load(path)
	if err != nil {
		return nil, tree.Errorf(metadata.Get("base_filename").Place(), "%v", err)
	}
	return set, set.readRows(path, data)
}

// readRows takes the columns by position, and skips the header unread.
func (s *dataSet) readRows(path string, data []byte) error {
	reader := csv.NewReader(bytes.NewReader(data))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	for isHeader := true; ; isHeader = false {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return tree.Errorf(tree.Place{File: path}, "%v", err)
		}
		if isHeader {
			continue
		}
		row := make([]string, len(s.fields))
		copy(row, cells)
		s.rows = append(s.rows, row)
	}
}

// cell returns a value as Sluice spells it for a field of some type, to which Hop converts it.
// One that cannot be read stays as it is, so that the test says so.
func (s *dataSet) cell(row, column int, wanted formula.Type) string {
	text, own := s.rows[row][column], s.fields[column].Type
	if own.Kind == formula.String || wanted.Kind == formula.String {
		own = wanted
	}
	if literal, err := formula.Literal(text, own); err == nil {
		return literal
	}
	return text
}

func (s *dataSet) index(name string) int { return indexOf(s.fields, name) }

func indexOf(fields []pipeline.Field, name string) int {
	return slices.IndexFunc(fields, func(f pipeline.Field) bool { return strings.EqualFold(f.Name, name) })
}
