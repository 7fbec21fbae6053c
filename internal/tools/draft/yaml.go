package draft

import (
	"strconv"
	"strings"

	"github.com/sluice-etl/sluice/internal/emit"
)

// YAML returns the definition.
func (p *Pipeline) YAML() []byte {
	document := &emit.Map{Spaced: true}
	document.Note("Drafted from "+p.basis+"."+p.trialResult).Set("version", 1).Set("pipeline", emit.Word(p.name))
	document.Set("params", mapOf(p.params).Set("out", "out"))
	if p.connection != nil {
		document.Set("connections", emit.Block("db", mapOf(p.connection)))
	}

	fields := emit.Block()
	for _, f := range p.fields {
		fields.Set(emit.Word(f.Name), f.after(f.declaration()))
	}
	source := emit.Block("name", "source", p.reader, mapOf(p.options).Set("fields", fields))
	for _, check := range p.checks {
		source.Note("CHECK: " + check)
	}
	onError := emit.Line("to", "rejects", "max_percent", maxPercent, "min_rows", minRows)
	source.Set("on_error", onError)

	clean := p.sink("clean")
	if p.copy != "" {
		clean.Note("For a copy of the table, with its primary key and NOT NULL, put these in place of write_csv:")
		clean.Note("write_table: " + p.copy).Note("on_error: " + emit.Flow(onError))
	}
	return document.Set("steps", []any{source, clean, p.sink("rejects")}).Document()
}

func (p *Pipeline) sink(name string) *emit.Map {
	step := emit.Block("name", name, "write_csv", emit.Block("path", "${out}/"+p.name+"_"+name+".csv"))
	step.Spaced = true
	return step
}

func mapOf(options []option) *emit.Map {
	m := emit.Block()
	for _, o := range options {
		m.Set(o.key, o.after(o.value))
	}
	return m
}

// after returns some YAML with the remark behind it.
func (r remark) after(yaml string) emit.Raw {
	if r.doubt {
		yaml += "  # CHECK: " + r.text
	} else if r.text != "" {
		yaml += "  # " + r.text
	}
	return emit.Raw(yaml)
}

func (f *field) declaration() string {
	var nulls []any
	for _, text := range f.NullIf {
		nulls = append(nulls, emit.Word(text))
	}
	keys := emit.Line("type", emit.Word(f.Type.String())).
		Option("column", emit.Word(f.Column)).
		Option("position", f.Position).
		Option("optional", f.Optional).
		Option("format", emit.Word(f.Format)).
		Option("decimal", emit.Word(f.Marks.Decimal)).
		Option("locale", emit.Word(f.locale)).
		Option("first_year", f.Spelling.FirstYear).
		Option("extra_digits", emit.Word(f.Spelling.ExtraDigits)).
		Option("repeated_hour", emit.Word(f.Spelling.RepeatedHour)).
		Option("trim", emit.Word(f.Trim)).
		Option("required", f.Required).
		Option("null_if", nulls)
	if keys.Len() == 1 {
		return f.Type.String()
	}
	return emit.Flow(keys)
}

func scalar(text string) string { return emit.Flow(emit.Word(text)) }

// oneLine escapes what could end a comment, or is not text.
func oneLine(text string) string {
	var line strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}

// quoted relies on Go's escapes being YAML's too.
func quoted(text string) string { return strconv.Quote(text) }
