package join

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/sluice-etl/sluice/runtime/engine"
	"github.com/sluice-etl/sluice/runtime/op/internal/hashed"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
	"github.com/sluice-etl/sluice/runtime/value/record"
)

// duplicate remembers the earliest row that repeats a key.
type duplicate struct {
	found    bool
	position int64
	key      hashed.Key
}

func (d *duplicate) note(key hashed.Key, position int64) {
	if !d.found || position < d.position {
		key.Bytes = bytes.Clone(key.Bytes)
		*d = duplicate{true, position, key}
	}
}

func (d *duplicate) error(fields []spec.Field) error {
	return duplicateError(asFields(d.key, fields), fields)
}

func duplicateError(key []byte, fields []spec.Field) error {
	var encoded record.Decoder
	encoded.Reset(key)
	var described []string
	for _, field := range fields {
		text, null := describe(&encoded, field.Type)
		if null {
			text = "null"
		}
		if field.Name != "" { // the compiler adds fields without names
			described = append(described, field.Name+" = "+text)
		}
	}
	return engine.InputErrorf("", 0, "the source of the lookup has more than one row with %s; "+
		"remove the duplicate, or set on_duplicate to first or last", strings.Join(described, ", "))
}

// asFields returns a key as it would be had it been given as several fields.
func asFields(key hashed.Key, fields []spec.Field) []byte {
	if len(fields) != 1 {
		return key.Bytes
	}
	var encoded record.Encoder
	switch t := fields[0].Type; {
	case t.Kind == spec.Float || t.Kind == spec.Bool || t.Wide():
		return key.Bytes
	case t.Variable():
		encoded.String(key.Text())
	default:
		encoded.Int(key.Int())
	}
	return encoded.Bytes()
}

func describe(encoded *record.Decoder, t spec.Type) (text string, null bool) {
	switch {
	case t.Kind == spec.String:
		v, null := encoded.String()
		return fmt.Sprintf("%.120q", v), null
	case t.Kind == spec.Bytes:
		v, null := encoded.String()
		return fmt.Sprintf("%.120s", value.AppendBytes(nil, v)), null
	case t.Kind == spec.Float:
		v, null := encoded.Float()
		return string(value.AppendFloat(nil, v)), null
	case t.Kind == spec.Bool:
		v, null := encoded.Bool()
		return string(value.AppendBool(nil, v)), null
	case t.Wide():
		v, null := encoded.Wide()
		return string(value.AppendWide(nil, v, t.Scale)), null
	}
	v, null := encoded.Int()
	switch t.Kind {
	case spec.Date:
		return string(value.AppendDate(nil, v)), null
	case spec.Timestamp:
		return string(value.AppendTimestamp(nil, v, nil)) + " UTC", null
	default:
		return string(value.AppendDecimal(nil, v, t.Scale)), null
	}
}
