package parquet

import (
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/sluice-etl/sluice/runtime/format/parquet/internal/pages"
	"github.com/sluice-etl/sluice/runtime/spec"
	"github.com/sluice-etl/sluice/runtime/value"
)

const clockLayout = "15:04:05.999999999"

// appendText appends a stored value in full. Parsing that follows the rules for text, so nothing is silently lost.
func (b *binding) appendText(dst []byte, stored *pages.Values, i uint) []byte {
	switch b.Meaning {
	case pages.Bool:
		return value.AppendBool(dst, stored.Ints[i] != 0)
	case pages.Int:
		return value.AppendInt(dst, stored.Ints[i])
	case pages.Unsigned:
		return strconv.AppendUint(dst, uint64(stored.Ints[i]), 10)
	case pages.Float:
		return b.appendFloat(dst, stored.Floats[i])
	case pages.Decimal:
		return b.appendDecimal(dst, stored, i)
	case pages.UUID:
		id := []byte(stored.Texts[i])
		for _, part := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
			dst = append(hex.AppendEncode(dst, part), '-')
		}
		return hex.AppendEncode(dst, id[10:])
	case pages.Date:
		if endless := infinity(stored.Ints[i], math.MaxInt32); endless != "" {
			return append(dst, endless...)
		}
		return time.Unix(stored.Ints[i]*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
	case pages.Time:
		seconds, nanos := b.instant(stored, i)
		if seconds == secondsPerDay && nanos == 0 {
			return append(dst, "24:00:00"...)
		}
		return time.Unix(seconds, nanos).UTC().AppendFormat(dst, clockLayout)
	case pages.Timestamp:
		return b.appendTimestamp(dst, stored, i)
	default:
		return value.AppendBytes(dst, stored.Texts[i]) // text needs no formatting, and does not get here
	}
}

// infinity returns the name of an endless time, which DuckDB stores as the largest number, or "".
func infinity(v, largest int64) string {
	switch v {
	case largest:
		return "infinity"
	case -largest:
		return "-infinity"
	}
	return ""
}

func (b *binding) appendFloat(dst []byte, v float64) []byte {
	switch {
	case math.IsNaN(v):
		return append(dst, "NaN"...)
	case math.IsInf(v, 1):
		return append(dst, "infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-infinity"...)
	case b.Storage == format.Float && b.field.Type.Kind != spec.Float:
		// The 0.1 that was meant, not 0.10000000149011612.
		v, _ = strconv.ParseFloat(value.View(strconv.AppendFloat(dst[len(dst):], v, 'e', -1, 32)), 64)
	}
	return value.AppendFloat(dst, v)
}

func (b *binding) appendDecimal(dst []byte, stored *pages.Values, i uint) []byte {
	if v, fault := b.unscaled(stored, i); fault == value.OK && b.Scale <= spec.MaxDigits {
		return value.AppendWide(dst, v, b.Scale)
	}
	v := new(big.Int)
	if !b.Binary() {
		v.SetInt64(stored.Ints[i])
	} else if bytes := []byte(stored.Texts[i]); v.SetBytes(bytes).BitLen() == 8*len(bytes) && len(bytes) > 0 {
		v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(b.Scale)), nil)
	return append(dst, new(big.Rat).SetFrac(v, unit).FloatString(b.Scale)...)
}

func (b *binding) appendTimestamp(dst []byte, stored *pages.Values, i uint) []byte {
	if !b.Binary() {
		if endless := infinity(stored.Ints[i], math.MaxInt64); endless != "" {
			return append(dst, endless...)
		}
	}
	dst = time.Unix(b.instant(stored, i)).UTC().AppendFormat(dst, time.DateOnly+" "+clockLayout)
	if !b.Local {
		dst = append(dst, 'Z')
	}
	return dst
}
