package values

import (
	"database/sql/driver"
	"encoding/hex"
	"math"
	"strconv"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/reply"
)

// maxSafeInteger is the last integer that a client which parses numbers as doubles keeps exact.
const maxSafeInteger = 1 << 53

// AppendJSON appends a value of this kind as JSON. The value is what the driver gives
// (nil, int64, float32, float64 or []byte), or the bytes that it scans into; nil bytes are NULL.
// A string is written as one.
func AppendJSON(k domain.Kind, dst []byte, value driver.Value) []byte {
	switch v := value.(type) {
	case int64:
		return appendInteger(dst, v)
	case float32:
		return appendFloat(dst, float64(v), 32)
	case float64:
		if k == domain.Float {
			return appendFloat(dst, v, 32)
		}
		return appendFloat(dst, v, 64)
	case string:
		return reply.AppendString(dst, v)
	case []byte:
		if v != nil {
			return appendBytes(k, dst, v)
		}
	}
	return append(dst, "null"...)
}

func appendBytes(k domain.Kind, dst, raw []byte) []byte {
	switch k {
	case domain.Binary:
		return append(hex.AppendEncode(append(dst, `"0x`...), raw), '"')
	case domain.Bit:
		n := bits(raw)
		if n > maxSafeInteger {
			return append(strconv.AppendUint(append(dst, '"'), n, 10), '"')
		}
		return strconv.AppendUint(dst, n, 10)
	case domain.Integer, domain.Year:
		if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
			return appendInteger(dst, n)
		}
	case domain.Float, domain.Double:
		if f, err := strconv.ParseFloat(string(raw), 64); err == nil {
			return AppendJSON(k, dst, f)
		}
	}
	return reply.AppendString(dst, raw)
}

func appendInteger(dst []byte, n int64) []byte {
	if n > maxSafeInteger || n < -maxSafeInteger {
		return append(strconv.AppendInt(append(dst, '"'), n, 10), '"')
	}
	return strconv.AppendInt(dst, n, 10)
}

// appendFloat writes the fewest digits that read back as the same float of this size.
func appendFloat(dst []byte, f float64, size int) []byte {
	format := byte('f')
	if abs := math.Abs(f); abs != 0 && (abs < 1e-6 || abs > maxSafeInteger) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, size)
}

// bits reads a BIT value, which the server sends as big-endian bytes.
func bits(raw []byte) uint64 {
	var n uint64
	for _, b := range raw {
		n = n<<8 | uint64(b)
	}
	return n
}

// BitReadings returns the two numbers that a BIT value could be, or nil if it is plain. For an expression,
// such as MAX of a BIT column, the server sends decimal digits in place of the bytes, under the same type.
func BitReadings(value driver.Value) []string {
	raw, _ := value.([]byte)
	if !allDigits(raw) {
		return nil
	}
	return []string{string(raw), strconv.FormatUint(bits(raw), 10)}
}
