package scalar

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Number is a decimal numeral: its sign, its digits without zeros at either end, and the power of ten
// that they are multiplied by.
type Number struct {
	Negative bool
	Digits   string
	Exponent int
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// ParseNumber reads a numeral such as -12.50 or 1e3.
func ParseNumber(text string) (n Number, ok bool) {
	if text, n.Negative = strings.CutPrefix(text, "-"); !n.Negative {
		text = strings.TrimPrefix(text, "+")
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 16)
		if err != nil {
			return n, false
		}
		text, n.Exponent = text[:at], int(exponent)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return n, false
	}
	digits := strings.TrimLeft(whole+fraction, "0")
	if n.Digits = strings.TrimRight(digits, "0"); n.Digits == "" {
		return Number{Negative: n.Negative}, true
	}
	n.Exponent += len(digits) - len(n.Digits) - len(fraction)
	return n, true
}

// maxDigits is beyond every column's range, and within a key's.
const maxDigits = 60

// parseScaled returns a numeral times ten to the scale, rounded down.
func parseScaled(text string, scale int) (key Key, exact bool, err error) {
	if scale == 0 {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return IntKey(n), true, nil
		}
	}
	n, ok := ParseNumber(text)
	if !ok {
		return nil, false, errMalformed
	}
	whole := min(len(n.Digits)+n.Exponent+scale, maxDigits)
	exact = whole >= len(n.Digits) || n.Digits == ""
	count, _ := new(big.Int).SetString("0"+(n.Digits + strings.Repeat("0", max(whole-len(n.Digits), 0)))[:max(whole, 0)], 10)
	if n.Negative {
		if count.Neg(count); !exact {
			count.Sub(count, big.NewInt(1))
		}
	}
	return BigKey(count), exact, nil
}

func successor(key Key) Key { return BigKey(new(big.Int).Add(key.Big(), big.NewInt(1))) }

var decimalLimits = func() (limits [39][2]Key) {
	for precision, limit := 0, big.NewInt(1); precision < len(limits); precision++ {
		largest := new(big.Int).Sub(limit, big.NewInt(1))
		limits[precision] = [2]Key{BigKey(new(big.Int).Neg(largest)), BigKey(largest)}
		limit.Mul(limit, big.NewInt(10))
	}
	return limits
}()

// inRange reports whether a column can hold a value whose key is an integer.
func inRange(c *schema.Column, key Key) bool {
	var least, most Key
	switch bits := schema.Bits(c); {
	case c.Kind == schema.Decimal:
		limits := decimalLimits[min(max(c.Precision, 0), 38)]
		least, most = limits[0], limits[1]
	case len(key) < 9 && bits > 0 && !schema.IsUnsigned(c): // the usual case, which needs no keys
		return key.Int()>>(bits-1) == key.Int()>>63
	case schema.IsUnsigned(c):
		least, most = IntKey(0), UintKey(math.MaxUint64>>(64-bits))
	case bits > 0:
		least, most = IntKey(math.MinInt64>>(64-bits)), IntKey(math.MaxInt64>>(64-bits))
	default:
		least, most = IntKey(-Infinity(c)), IntKey(Infinity(c))
	}
	return bytes.Compare(least, key) <= 0 && bytes.Compare(key, most) <= 0
}

func formatScaled(key Key, scale int) string {
	if scale == 0 && len(key) < 9 {
		return strconv.FormatInt(key.Int(), 10)
	}
	digits, negative := strings.CutPrefix(key.Big().String(), "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// parseFloat takes a numeral only if the nearest float, printed to as many digits, gives it back.
func parseFloat(text string, bits int) (Key, error) {
	f, err := strconv.ParseFloat(text, bits)
	if errors.Is(err, strconv.ErrRange) {
		return nil, errRange
	}
	if err == nil && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return FloatKey(f), nil
	}
	n, ok := ParseNumber(text)
	if !ok || err != nil {
		return nil, errMalformed
	}
	safeDigits := 15
	if bits == 32 {
		safeDigits = 6
	}
	if len(n.Digits) > safeDigits || n.Digits != "" && math.Abs(f) < 1e-37 {
		same, _ := ParseNumber(strconv.FormatFloat(f, 'e', len(n.Digits)-1, 64))
		shortest, _ := ParseNumber(strconv.FormatFloat(f, 'e', -1, bits))
		widened, _ := ParseNumber(strconv.FormatFloat(f, 'e', -1, 64))
		if n != same && n != shortest && n != widened {
			return nil, errRounded
		}
	}
	return FloatKey(f), nil
}

// FloatBound makes a range that ends at zero take in both zeros, which are equal but have two keys.
func FloatBound(f float64, upper bool) Key {
	if f == 0 && upper {
		f = 0
	} else if f == 0 {
		f = math.Copysign(0, -1)
	}
	return FloatKey(f)
}

func formatFloat(f float64, bits int) string {
	switch magnitude := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case f == 0 || magnitude >= 1e-6 && magnitude < 1e15:
		return strconv.FormatFloat(f, 'f', -1, bits)
	}
	return strconv.FormatFloat(f, 'e', -1, bits)
}
