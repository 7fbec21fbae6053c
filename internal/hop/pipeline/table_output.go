package pipeline

import (
	"slices"

	"github.com/sluice-etl/sluice/internal/emit"
)

func tableOutput(t *transform) {
	t.read()
	connection, _ := t.Connection("connection")
	t.RefuseIf("return_keys", "returning generated keys")
	t.Ignore("use_batch", "return_field")
	options := emit.Block("connection", connection).Option("schema", t.Template(t.Text("schema"))).Set("table", t.Template(t.Text("table")))

	var fields []string
	columns := emit.Block()
	for _, n := range t.All("fields/field") {
		if t.Flag("specify_fields") {
			f := t.field(n.Text("stream_name"))
			if fields = append(fields, f.name); n.Text("column_name") != f.name {
				columns.Set(f.name, n.Text("column_name"))
			}
		}
	}
	t.Ignore("fields", "specify_fields")

	fromField, byDate := t.Flag("tablename_in_field"), t.Flag("partitioning_enabled")
	tableField, dateField, daily := t.Text("tablename_field"), t.Text("partitioning_field"), t.Flag("partitioning_daily")
	t.Ignore("partitioning_monthly")
	switch keepsName := t.FlagOr(true, "tablename_in_table"); {
	case fromField:
		name := t.field(tableField).name
		if options.Set("table", "${row."+name+"}"); !keepsName && fields == nil {
			fields = slices.DeleteFunc(t.rows.names(), func(other string) bool { return other == name })
		}
	case byDate && daily:
		options.Set("per_day", t.field(dateField).usedAs(timestampType).name)
	case byDate:
		options.Set("per_month", t.field(dateField).usedAs(timestampType).name)
	}
	if truncates, onlyWithRows := t.Flag("truncate"), t.Flag("only_when_have_rows"); truncates && !fromField && !byDate {
		if options.Set("mode", "replace").Option("allow_empty", !onlyWithRows); onlyWithRows {
			t.Differsf("an empty input still leaves the table as it is, but fails the run")
		}
	}
	if commit := t.Word("commit"); commit != "" && commit != "0" {
		t.Differsf("the load is one transaction, so a failed run leaves the table as it was; for Hop's commit every %s rows, add commit_size", t.Text("commit"))
	}
	if t.Flag("auto_update_table_structure") {
		t.Differsf("a missing table is created, but the columns of an existing one are not changed")
		options.Set("create", true)
	}
	options.Option("fields", fields).Option("columns", columns).Option("ignore_errors", t.Flag("ignore_errors") && t.onError == nil)
	t.step("write_table", options)
}
