package expr

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-etl/sluice/compiler/diag"
	"github.com/sluice-etl/sluice/compiler/internal/load"
	"github.com/sluice-etl/sluice/compiler/plan"
	"github.com/sluice-etl/sluice/internal/locale"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

// Format says how a value is written as text. Its zero value is the default.
type Format struct {
	Mask string
	spec.Marks
	spec.Spelling
}

// Check returns the reason for which the format does not suit a type in a time zone, if there is one.
func (f Format) Check(t spec.Type, zone *value.Zone) error {
	dates, _, err := f.compile(t)
	if err != nil || t != Timestamp || zone.IsUTC() {
		return err
	}
	if claim := dates.ClaimsUTC(); claim != "" {
		return mistakef("write XXX in its place, which is Z or an offset; or set timezone: UTC",
			"the format's %s is only text, so it would mark a time of %s as one of UTC", claim, zone)
	}
	return nil
}

func (f Format) compile(t spec.Type) (dates *value.DateMask, numbers *value.Notation, err error) {
	numbers = &value.Notation{Decimal: f.Decimal, Grouping: f.Grouping, ExtraDigits: f.ExtraDigits}
	switch {
	case f.Mask == "":
	case temporal(t):
		dates, err = value.CompileDateMask(f.Mask)
	case Numeric(t):
		numbers.Mask, err = value.CompileNumberMask(f.Mask)
	default:
		err = mistakef("remove the format", "%s has no format; only numbers, dates and timestamps do", Describe(t))
	}
	return dates.With(f.Spelling), numbers, err
}

// formatArg returns the compiled format that the parsers and formatters of a type take.
func (b *Builder) formatArg(f Format, t spec.Type) *plan.Expr {
	switch {
	case temporal(t) && f.Spelling != spec.Spelling{}:
		return b.Share("dateMask", untyped, 0, Invoke(value.MustDates, f.Mask, f.Spelling))
	case temporal(t) && f.Mask != "":
		return b.Share("dateMask", untyped, 0, Invoke(value.MustDateMask, f.Mask))
	case Numeric(t) && f != Format{}:
		return b.Share("notation", untyped, 0, Invoke(value.MustNotation, f.Decimal, f.Grouping, f.Mask, f.ExtraDigits))
	}
	return Setting(plan.Nil("default format"))
}

// parseText applies a parser of numbers or times, which must keep to one convention where the format leaves that open.
func (b *Builder) parseText(parser any, t spec.Type, x *plan.Expr, f Format, settings ...*plan.Expr) *plan.Expr {
	e := b.Call(parser, t, append([]*plan.Expr{x, b.formatArg(f, t)}, settings...)...)
	switch marks := (value.Notation{Decimal: f.Decimal, Grouping: f.Grouping}); {
	case f.Mask != "":
	case temporal(t):
		e.Func.Convention = Invoke(value.DateConvention).Name
	case marks.Declared():
	case value.RejectsThreePlaces(t, f.Spelling):
		e.Func.Convention = Invoke(value.ShortNumberConventions).Name
	default:
		e.Func.Convention = Invoke(value.NumberConventions).Name
	}
	return e
}

// Localize gives a format the names of a locale, if it has none and a value of the type may need them.
func (f Format) Localize(t spec.Type, names string) Format {
	if temporal(t) && (f.Mask == "" || strings.Contains(f.Mask, "MMM") || strings.Contains(f.Mask, "E")) {
		f.Names = cmp.Or(f.Names, names)
	}
	return f
}

// Locale returns the names of the locale that some options set, or else those that they inherit.
func Locale(options *load.Node, inherited string, diags *diag.List) string {
	tag := options.Get("locale")
	if tag == nil || tag.Broken() {
		return inherited
	}
	names, err := locale.Names(tag.Text())
	if err != nil {
		diags.Errorf(tag.Pos(), diag.BadValue, "%v", err).Fixf("write one of %s", strings.Join(locale.Tags(), ", "))
	}
	return names
}

// ReadFormat reads the options that make up the format of a type, and reports those that could have no effect.
func ReadFormat(options *load.Node, t spec.Type, names string, diags *diag.List) Format {
	f := Format{Mask: options.Get("format").Text(), Marks: ReadMarks(options, diags), Spelling: spec.Spelling{
		ExtraDigits:  spec.ExtraDigits(options.Get("extra_digits").Text()),
		RepeatedHour: spec.RepeatedHour(options.Get("repeated_hour").Text()),
		FirstYear:    options.Get("first_year").Int(),
	}}
	applies := func(key string, does bool, to string) {
		if options.Has(key) && !does {
			diags.Errorf(options.KeyPos(key), diag.Conflict, "%s applies only to %s", key, to).Fixf("remove %s", key)
		}
	}
	applies("extra_digits", t.Kind == spec.Decimal || t == Timestamp, "a decimal or a timestamp")
	applies("repeated_hour", t == Timestamp, "a timestamp")
	shortYear := strings.Contains(strings.ReplaceAll(f.Mask, "yyyy", ""), "yy")
	applies("first_year", temporal(t) && shortYear, "a format with yy")
	applies("locale", temporal(t), "a date or a timestamp")
	return f.Localize(t, Locale(options, names, diags))
}

// ReadMarks reads the options decimal and grouping.
func ReadMarks(options *load.Node, diags *diag.List) spec.Marks {
	grouping := options.Get("grouping")
	m := spec.Marks{Decimal: options.Get("decimal").Text(), Grouping: grouping.Text()}
	switch r, size := utf8.DecodeRuneInString(m.Grouping); {
	case grouping == nil:
		return m
	case size != len(m.Grouping) || size == 0 || unicode.IsDigit(r) || unicode.IsLetter(r) || r == '+' || r == '-':
		diags.Errorf(grouping.Pos(), diag.BadValue, "grouping must be one character, and no letter, digit or sign").
			Fixf(`write ",", ".", " " or "'"`)
	case m.Grouping == m.Decimal:
		diags.Errorf(grouping.Pos(), diag.Conflict, "grouping and decimal are the same mark").
			Fixf(`1.204,50 has decimal: "," and grouping: "."`)
	default:
		return m
	}
	return spec.Marks{Decimal: m.Decimal}
}
