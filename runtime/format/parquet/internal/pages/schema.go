package pages

import (
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Meaning is what the stored values of a column stand for.
type Meaning uint8

// The meanings. Each comment names the slice of [Values] that holds them.
const (
	Text      Meaning = iota // Texts, which may not be UTF-8
	UUID                     // Texts of 16 bytes
	Bool                     // Ints, 0 or 1
	Int                      // Ints
	Unsigned                 // Ints, to be taken as uint64
	Float                    // Floats
	Decimal                  // Ints, or Texts in big-endian two's complement
	Date                     // Ints, days since 1970
	Time                     // Ints, units since midnight
	Timestamp                // Ints, units since 1970, or Texts of 12 bytes in the INT96 layout
)

// Column is a leaf of a file's schema.
type Column struct {
	// Name is the path from the top, such as items[].sku.
	Name string
	// Unreadable says what the column is, such as "an interval", if its values cannot be read.
	Unreadable string
	Meaning    Meaning
	Storage    format.Type

	Precision, Scale int
	Unit             time.Duration
	// Local marks a timestamp that is a reading of a wall clock, not an instant.
	Local bool

	// Bare marks Text that no annotation calls text. Most often it is bytes, but older writers mark nothing.
	Bare bool

	// Lists is the number of lists and maps around it, and so its highest repetition level.
	Lists int
	// width is the size of a fixed-length value, and depth the definition level of one that is not null.
	width, depth int
}

// Depth returns the definition level of an entry that has a value.
func (c *Column) Depth() int { return c.depth }

// Binary reports whether the column's values are held as Texts.
func (c *Column) Binary() bool {
	return c.Storage == format.ByteArray || c.Storage == format.FixedLenByteArray || c.Storage == format.Int96
}

const int96Size, uuidSize = 12, 16

func (c *Column) interpret(e *format.SchemaElement) {
	c.Storage, c.width = e.Type.V, int(e.TypeLength.V)
	switch c.Storage {
	case format.Boolean:
		c.Meaning = Bool
	case format.Float, format.Double:
		c.Meaning = Float
	case format.Int96:
		c.Meaning, c.width = Timestamp, int96Size
	case format.Int32, format.Int64:
		c.Meaning = Int
	case format.ByteArray:
	default:
		if c.Storage != format.FixedLenByteArray || c.width <= 0 {
			c.Unreadable = "of an unknown type"
		}
	}
	if e.ConvertedType == thrift.New(deprecated.Interval) {
		c.Unreadable = "an interval"
	}

	whole, bytes := c.Meaning == Int, c.Meaning == Text
	fits := true
	switch t := logicalType(e).(type) {
	case nil:
		c.Bare = bytes && !e.ConvertedType.Valid
	case *format.NullType:
	case *format.StringType, *format.EnumType, *format.JsonType:
		fits = bytes
	case *format.UUIDType:
		c.Meaning, fits = UUID, c.Storage == format.FixedLenByteArray && c.width == uuidSize
	case *format.IntType:
		fits = whole
		if !t.IsSigned {
			c.Meaning = Unsigned
		}
	case *format.DecimalType:
		c.Meaning, c.Precision, c.Scale = Decimal, int(t.Precision), int(t.Scale)
		fits = (whole || bytes) && c.Scale >= 0 && c.Scale <= c.Precision && c.Precision <= maxPrecision
	case *format.DateType:
		c.Meaning, fits = Date, c.Storage == format.Int32
	case *format.TimeType:
		c.Meaning, c.Unit = Time, duration(t.Unit)
		fits = whole && c.Unit != 0
	case *format.TimestampType:
		c.Meaning, c.Unit, c.Local = Timestamp, duration(t.Unit), !t.IsAdjustedToUTC
		fits = whole && c.Unit != 0
	default:
		fits = false
	}
	if !fits {
		c.Unreadable = "of type " + logicalType(e).String() + " in " + c.Storage.String()
	}
}

// maxPrecision is that of PostgreSQL, which no writer exceeds.
const maxPrecision = 1000

func duration(unit format.TimeUnit) time.Duration {
	if unit.Value == nil {
		return 0
	}
	return unit.Value.Duration()
}

// logicalType returns an element's annotation, also where an older writer gave only a converted type.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &format.MapType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{}
	}
	return nil
}
