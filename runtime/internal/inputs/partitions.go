package inputs

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/format"
	"github.com/sluice-etl/sluice/runtime/internal/cells"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/storage"
	"github.com/sluice-etl/sluice/runtime/value"
)

// HiveNull is what Hive, Spark, Arrow and DuckDB read as a null after "name=".
const HiveNull = "__HIVE_DEFAULT_PARTITION__"

// Partitions reads the values that folders such as month=2026-01 give to fields.
type Partitions struct {
	declared []spec.Field
	// fields have no marks, since a folder's name is spelled by a program.
	fields []cells.Field
}

// NewPartitions returns those of a reader's fields.
func NewPartitions(fields []spec.Field, zone *value.Zone) *Partitions {
	unmarked := slices.Clone(fields)
	for i := range unmarked {
		unmarked[i].Marks = spec.Marks{}
	}
	return &Partitions{fields, cells.Compile(unmarked, spec.Marks{Decimal: "."}, zone, false)}
}

// Of returns the values that the folders of a file give. Of two with one name, the inner one counts.
func (p *Partitions) Of(file string) (constants []format.Constant) {
	if !strings.Contains(file, "=") {
		return nil
	}
	folders := strings.Split(path.Dir(filepath.ToSlash(file)), "/")
	for _, folder := range slices.Backward(folders) {
		name, escaped, isPartition := strings.Cut(folder, "=")
		if !isPartition {
			continue
		}
		for _, k := range p.fieldsOf(unescape(name)) {
			if hasConstant(constants, k) {
				continue
			}
			f := &p.fields[k]
			null := escaped == HiveNull || escaped == "NULL" && f.Type.Kind != spec.String
			constants = append(constants, f.Constant(unescape(escaped), null))
		}
	}
	return constants
}

// fieldsOf returns the fields that a folder's name is for. As in [Bind], one with the very name outranks the like ones.
func (p *Partitions) fieldsOf(name string) []int {
	var same, alike []int
	for k, field := range p.declared {
		if column := ColumnName(field); column == name {
			same = append(same, k)
		} else if Fold(column) == Fold(name) {
			alike = append(alike, k)
		}
	}
	if same != nil {
		return same
	}
	return alike
}

// unescape keeps a name whose % signs are not escapes, as a person may have typed it.
func unescape(name string) string {
	if text, err := url.PathUnescape(name); err == nil && utf8.ValidString(text) {
		return text
	}
	return value.EscapeInvalid(name)
}

func hasConstant(constants []format.Constant, field int) bool {
	return slices.ContainsFunc(constants, func(c format.Constant) bool { return c.Field == field })
}

// Excuse returns the fields to look for in a file's header, where those that have a constant may be absent.
func (p *Partitions) Excuse(constants []format.Constant) []spec.Field {
	if constants == nil {
		return p.declared
	}
	fields := slices.Clone(p.declared)
	for _, c := range constants {
		fields[c.Field].Optional = true
	}
	return fields
}

// Lacking keeps the constants of the fields that have no column in a file.
func Lacking(constants []format.Constant, columns []int) []format.Constant {
	return slices.DeleteFunc(constants, func(c format.Constant) bool {
		return c.Field >= len(columns) || columns[c.Field] != Absent
	})
}

// choose returns the files whose folders are inside all the bounds of an input.
func (p *Partitions) choose(run *engine.Run, input spec.Input, files []storage.Object) ([]storage.Object, error) {
	found := len(files)
	for _, bound := range input.Partitions {
		typed := p.fields[bound.Field].Typed()
		typed.NullIf, typed.Default = nil, nil
		limit := typed.Constant(run.Params.Expand(bound.Value), false)
		if limit.Value == nil || limit.Value.Null(0) {
			return nil, engine.InputErrorf("", 0, "partitions compares %s with %q, which is no %s",
				typed.Name, limit.Text, typed.Type)
		}
		var chosen []storage.Object
		for _, file := range files {
			own, err := p.valueIn(file.Path, bound.Field)
			if err != nil {
				return nil, err
			}
			if !own.Null(0) && holds(own, bound.Operator, limit.Value) {
				chosen = append(chosen, file)
			}
		}
		files = chosen
	}
	if len(files) == 0 && found > 0 && !input.AllowEmpty {
		return nil, engine.InputErrorf(run.Params.Expand(input.Paths[0]), 0,
			"none of the %d files is in the chosen partitions; if that is normal, set allow_empty: true", found)
	}
	return files, nil
}

func (p *Partitions) valueIn(file string, field int) (*format.Column, error) {
	f, constants := &p.fields[field], p.Of(file)
	switch at := slices.IndexFunc(constants, func(c format.Constant) bool { return c.Field == field }); {
	case at < 0:
		return nil, engine.InputErrorf(file, 0, "no folder of the path is named %s=VALUE, so partitions cannot "+
			"tell whether to read the file; move it, or use a filter step in place of partitions", ColumnName(f.Field))
	case constants[at].Null && constants[at].Value == nil:
		return &format.Column{Nulls: 1}, nil
	case constants[at].Value == nil:
		return nil, engine.InputErrorf(file, 0, "the folder gives %s the value %q, which is no %s; "+
			"rename it, or set the field's format or null_if", f.Name, constants[at].Text, f.Type)
	default:
		return constants[at].Value, nil
	}
}

// holds compares the first places of two columns, by an operator of a [spec.Bound].
func holds(a *format.Column, operator string, b *format.Column) bool {
	order := cmp.Or(cmp.Compare(a.Ints[0], b.Ints[0]), cmp.Compare(a.Texts[0], b.Texts[0]))
	switch operator {
	case ">=":
		return order >= 0
	case "<=":
		return order <= 0
	case "<":
		return order < 0
	}
	return order == 0 && a.Bools[0] == b.Bools[0]
}
