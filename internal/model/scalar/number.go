package scalar

import (
	"bytes"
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
	text, n.Negative = strings.CutPrefix(text, "-")
	if !n.Negative {
		text = strings.TrimPrefix(text, "+")
	}

	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 16)
		if err != nil {
			return n, false
		}
		text = text[:at]
		n.Exponent = int(exponent)
	}

	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole)+len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return n, false
	}
	digits := strings.TrimLeft(whole+fraction, "0")
	n.Digits = strings.TrimRight(digits, "0")
	if n.Digits == "" {
		return Number{Negative: n.Negative}, true
	}
	trailingZeros := len(digits) - len(n.Digits)
	n.Exponent += trailingZeros - len(fraction)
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

	// Pad or cut the digits to those that stand before the point once it is scaled.
	length := min(len(n.Digits)+n.Exponent+scale, maxDigits)
	exact = length >= len(n.Digits) || n.Digits == ""
	padded := n.Digits + strings.Repeat("0", max(length-len(n.Digits), 0))
	count, _ := new(big.Int).SetString("0"+padded[:max(length, 0)], 10)

	if n.Negative {
		count.Neg(count)
	}
	if n.Negative && !exact { // the cut rounded towards zero
		count.Sub(count, big.NewInt(1))
	}
	return BigKey(count), exact, nil
}

func successor(key Key) Key { return BigKey(new(big.Int).Add(key.Big(), big.NewInt(1))) }

// decimalLimits has the least and the greatest unscaled value for each precision.
var decimalLimits = func() (limits [39]struct{ least, most Key }) {
	power := big.NewInt(1)
	for precision := range limits {
		nines := new(big.Int).Sub(power, big.NewInt(1))
		limits[precision].least = BigKey(new(big.Int).Neg(nines))
		limits[precision].most = BigKey(nines)
		power.Mul(power, big.NewInt(10))
	}
	return limits
}()

// fitsInt64 reports whether an integer's key is so short that Int surely decodes all of it.
func fitsInt64(key Key) bool { return len(key) < 9 }

// inRange reports whether a column can hold a value whose key is an integer.
func inRange(c *schema.Column, key Key) bool {
	bits := schema.Bits(c)
	isSigned := bits > 0 && !schema.IsUnsigned(c)
	if isSigned && fitsInt64(key) { // the usual case, which needs no keys
		n := key.Int()
		return math.MinInt64>>(64-bits) <= n && n <= math.MaxInt64>>(64-bits)
	}

	var least, most Key
	switch {
	case c.Kind == schema.Decimal:
		limits := decimalLimits[min(max(c.Precision, 0), 38)]
		least, most = limits.least, limits.most
	case schema.IsUnsigned(c):
		least, most = IntKey(0), UintKey(math.MaxUint64>>(64-bits))
	case isSigned:
		least, most = IntKey(math.MinInt64>>(64-bits)), IntKey(math.MaxInt64>>(64-bits))
	default:
		least, most = IntKey(-Infinity(c)), IntKey(Infinity(c))
	}
	return bytes.Compare(least, key) <= 0 && bytes.Compare(key, most) <= 0
}

func formatScaled(key Key, scale int) string {
	if scale == 0 && fitsInt64(key) {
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
