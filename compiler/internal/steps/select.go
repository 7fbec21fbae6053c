package steps

import (
	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/expr"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/internal/lower"
)

func selectFields(s *lower.Step, in *lower.Stream) *lower.Stream {
	options := s.Options.LongForm()
	for _, entry := range options.Get("convert").Entries() {
		convertField(s, in, entry)
	}
	renames := map[string]*load.Node{}
	for _, entry := range options.Get("rename").Entries() {
		if _, ok := in.FieldAt(entry.Key, entry.Pos); ok && !entry.Value.Broken() {
			renames[entry.Key] = entry.Value
		} else {
			in.Open = true
		}
	}
	dropped, _ := in.AllNamed(options.Get("drop"))
	kept := in.Fields
	if keep := options.Get("keep"); keep != nil {
		var all bool
		kept, all = in.AllNamed(keep)
		in.Row = lower.Row{Open: !all}
	}

	in.Fields = nil
	renamedAt := map[string]*load.Node{}
	for _, field := range without(kept, dropped) {
		if to := renames[field.Name]; to != nil {
			delete(renames, field.Name)
			field.Name, renamedAt[to.Text()] = to.Text(), to
		}
		if in.HasField(field.Name) {
			s.Errorf(renamedAt[field.Name], diag.DuplicateName, "the rows would have two fields %q", field.Name).
				Fixf("drop or rename the other one")
			continue
		}
		in.Fields = append(in.Fields, field)
	}
	for name, to := range renames {
		s.Errorf(to, diag.Conflict, "%q is renamed, but not kept", name).
			Fixf("list it in keep by its old name, or remove it from rename")
		in.Open = true
	}
	return in
}

func convertField(s *lower.Step, in *lower.Stream, entry load.Entry) {
	field, exists := in.FieldAt(entry.Key, entry.Pos)
	t, ok := s.Type(entry.Value.LongForm().Get("type"))
	if !exists || !ok {
		in.Set(entry.Key, nil)
		return
	}
	format := expr.ReadFormat(entry.Value, expr.FormattedType(field.Column.Type, t), s.Names, s.Diags)
	converted, err := s.Convert(field.Expr(), t, format)
	if !s.Fine(entry.Value, diag.TypeMismatch, err) {
		in.Set(entry.Key, nil)
		return
	}
	in.Set(entry.Key, in.Let(entry.Key, expr.Blame(converted, entry.Key)))
}
