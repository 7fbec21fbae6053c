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
	var parts record.Decoder
	parts.Reset(asParts(d.key, fields))
	var described []string
	for _, field := range fields {
		text, null := describe(&parts, field.Type)
		if null {
			text = "null"
		}
		if field.Name != "" { // a part that the compiler has added
			described = append(described, field.Name+" = "+text)
		}
	}
	return engine.InputErrorf("", 0,
		"the source of the lookup has more than one row with %s; remove the duplicate, or set on_duplicate to first or last",
		strings.Join(described, ", "))
}

// asParts returns a key as it would be had it been given in parts.
func asParts(key hashed.Key, fields []spec.Field) []byte {
	if len(fields) != 1 {
		return key.Bytes
	}
	var parts record.Encoder
	switch t := fields[0].Type; {
	case t.Kind == spec.Float || t.Kind == spec.Bool || t.Wide():
		return key.Bytes
	case t.Variable():
		parts.String(key.Text())
	default:
		parts.Int(key.Int())
	}
	return parts.Bytes()
}

func describe(parts *record.Decoder, t spec.Type) (text string, null bool) {
	switch {
	case t.Kind == spec.String:
		v, null := parts.String()
		return fmt.Sprintf("%.120q", v), null
	case t.Kind == spec.Bytes:
		v, null := parts.String()
		return fmt.Sprintf("%.120s", value.AppendBytes(nil, v)), null
	case t.Kind == spec.Float:
		v, null := parts.Float()
		return string(value.AppendFloat(nil, v)), null
	case t.Kind == spec.Bool:
		v, null := parts.Bool()
		return string(value.AppendBool(nil, v)), null
	case t.Wide():
		v, null := parts.Wide()
		return string(value.AppendWide(nil, v, t.Scale)), null
	}
	v, null := parts.Int()
	switch t.Kind {
	case spec.Date:
		return string(value.AppendDate(nil, v)), null
	case spec.Timestamp:
		return string(value.AppendTimestamp(nil, v, nil)) + " UTC", null
	default:
		return string(value.AppendDecimal(nil, v, t.Scale)), null
	}
}
