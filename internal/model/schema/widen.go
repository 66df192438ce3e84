package schema

// Widens reports whether every value of one leaf type is exactly a value of another.
func Widens(from, to *Column) bool {
	f, t := of(from.Kind), of(to.Kind)
	switch {
	case SameType(from, to), from.Kind == Null:
		return true
	case f.family == Integers && t.family == Integers:
		losesSign := !f.unsigned && t.unsigned
		return t.bits > f.bits && !losesSign
	case f.family == Integers && t.family == Floats:
		return f.bits*2 <= t.bits // a FLOAT is exact up to 24 bits, and a DOUBLE up to 53
	case f.family == Integers && t.family == Decimals, f.family == Decimals && t.family == Decimals:
		return integerDigits(to) >= integerDigits(from) && to.Scale >= from.Scale
	case f.family == Floats && t.family == Floats:
		return t.bits > f.bits
	case f.family == Times && t.family == Times:
		return t.digits > f.digits
	case f.family == Timestamps && t.family == Timestamps:
		return t.digits > f.digits && to.Kind != TimestampNS // nanoseconds reach only from 1677 to 2262
	}
	return from.Kind == JSON && to.Kind == Varchar
}

// integerDigits is how many decimal digits a column's values can have before the point.
func integerDigits(c *Column) int32 {
	if c.Kind == Decimal {
		return c.Precision - c.Scale
	}
	if c.Kind == Uint64 {
		return 20
	}
	return map[int]int32{8: 3, 16: 5, 32: 10, 64: 19}[Bits(c)]
}

// Converts reports whether some values of one leaf type are exactly values of another, so that a
// column can be converted if each of its values is checked.
func Converts(from, to *Column) bool {
	f, t := FamilyOf(from), FamilyOf(to)
	switch {
	case Widens(from, to):
		return true
	case IsNumber(from) && IsNumber(to):
		return true
	case f == Dates && t == Timestamps, f == Timestamps && t == Dates:
		return true
	case from.Kind == TimeTZ && t == Times, f == Times && to.Kind == TimeTZ:
		return true
	case from.Kind == Varchar:
		return to.Kind == JSON || to.Kind == UUID
	}
	return f == t && f != Other && f != Nested
}
