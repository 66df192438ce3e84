package scalar

import (
	"errors"
	"math"
	"strconv"
)

// parseFloat takes a numeral only if the nearest float, printed to as many digits, gives it back.
func parseFloat(text string, bits int) (Key, error) {
	f, err := strconv.ParseFloat(text, bits)
	if errors.Is(err, strconv.ErrRange) {
		return nil, errRange
	}
	if err != nil {
		return nil, errMalformed
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return FloatKey(f), nil
	}

	n, ok := ParseNumber(text)
	if !ok { // Go also reads hexadecimal
		return nil, errMalformed
	}
	if !n.survivesAs(f, bits) {
		return nil, errRounded
	}
	return FloatKey(f), nil
}

// survivesAs reports whether the numeral is a way to print f, which is the float nearest to it.
func (n Number) survivesAs(f float64, bits int) bool {
	safeDigits := 15 // this many survive in any float that is not close to zero
	if bits == 32 {
		safeDigits = 6
	}
	isTiny := n.Digits != "" && math.Abs(f) < 1e-37
	if len(n.Digits) <= safeDigits && !isTiny {
		return true
	}

	asManyDigits, _ := ParseNumber(strconv.FormatFloat(f, 'e', len(n.Digits)-1, 64))
	shortest, _ := ParseNumber(strconv.FormatFloat(f, 'e', -1, bits))
	shortestAsDouble, _ := ParseNumber(strconv.FormatFloat(f, 'e', -1, 64))
	return n == asManyDigits || n == shortest || n == shortestAsDouble
}

// FloatBound makes a range that ends at zero take in both zeros, which are equal but have two keys.
func FloatBound(f float64, upper bool) Key {
	switch {
	case f != 0:
		return FloatKey(f)
	case upper:
		return FloatKey(0)
	}
	return FloatKey(math.Copysign(0, -1))
}

func formatFloat(f float64, bits int) string {
	isModerate := 1e-6 <= math.Abs(f) && math.Abs(f) < 1e15
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case f == 0 || isModerate:
		return strconv.FormatFloat(f, 'f', -1, bits)
	}
	return strconv.FormatFloat(f, 'e', -1, bits)
}
