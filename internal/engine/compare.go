package engine

import (
	"fmt"
	"math/big"
	"strconv"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// compareColumn is the condition that a column, or a cast of it to the constant's type, compares so with a constant.
// It is nil if the column's bounds cannot judge that.
func compareColumn(c *schema.Column, isCast bool, comparison string, constant tree) *scalar.Condition {
	if c == nil || !schema.IsOrdered(c) || c.Kind == schema.TimeTZ {
		return nil
	}
	constantType, text := readConstant(constant)
	if constantType == nil {
		return nil
	}

	family := schema.FamilyOf(c)
	columnType := schema.AsRead(c)
	isSame := !isCast && schema.SameType(columnType, constantType)
	widensExactly := schema.Widens(columnType, constantType) && schema.FamilyOf(constantType) != schema.Floats
	becomesDouble := family == schema.Floats && constantType.Kind == schema.Float64
	isDateOrTimestamp := family == schema.Dates || columnType.Kind == schema.Timestamp
	becomesMoment := isCast && isDateOrTimestamp && isMoment(constantType)
	becomesDate := isCast && isMoment(columnType) && constantType.Kind == schema.Date

	switch {
	case isSame, widensExactly, becomesMoment:
		return compareWithSpan(c, comparison, text, text)
	case becomesDouble: // a float's keys are doubles already
		return compareWithSpan(&schema.Column{Id: c.Id, Kind: schema.Float64}, comparison, text, text)
	case becomesDate:
		return compareWithSpan(c, comparison, text, text+" 23:59:59.999999")
	default:
		return nil
	}
}

// isMoment reports whether a type is a timestamp in microseconds, with or without a zone.
func isMoment(c *schema.Column) bool {
	return c.Kind == schema.Timestamp || c.Kind == schema.TimestampTZ
}

// compareWithSpan is compareColumn, given the first and the last of the column's values that equal the constant.
func compareWithSpan(c *schema.Column, comparison, first, last string) *scalar.Condition {
	low, err := scalar.ParseBound(c, first, false)
	if err != nil {
		return nil
	}
	high, err := scalar.ParseBound(c, last, true)
	if err != nil {
		return nil
	}

	var matching scalar.Range
	switch comparison {
	case "COMPARE_EQUAL":
		matching = scalar.Range{Low: low, High: high}
	case "COMPARE_GREATERTHANOREQUALTO":
		matching = scalar.Range{Low: low}
	case "COMPARE_GREATERTHAN":
		matching = scalar.Range{Low: high, LowOpen: true}
	case "COMPARE_LESSTHANOREQUALTO":
		matching = scalar.Range{High: high}
	case "COMPARE_LESSTHAN":
		matching = scalar.Range{High: low, HighOpen: true}
	default:
		return nil
	}
	return &scalar.Condition{Column: c, Range: matching}
}

// readConstant returns the type and the text of a serialized value, or nil for one it does not know.
func readConstant(constant tree) (*schema.Column, string) {
	c, err := ddl.ParseType(constant.child("type").text("id"))
	if err != nil {
		return nil, ""
	}
	details := constant.child("type").child("type_info")
	value := constant["value"]
	if value == nil || details["collation"] != nil {
		return nil, ""
	}

	switch {
	case c.Kind == schema.Float32: // it is printed as the double that it equals
		f, _ := strconv.ParseFloat(fmt.Sprint(value), 64)
		return c, strconv.FormatFloat(float64(float32(f)), 'e', -1, 64)
	case c.Kind == schema.Varchar, c.Kind == schema.Blob, c.Kind == schema.Boolean, schema.FamilyOf(c) == schema.Floats:
		return c, fmt.Sprint(value)
	case c.Kind == schema.TimestampS, c.Kind == schema.TimeTZ:
		return nil, ""
	}

	// Every other type is serialized as an integer: a count of days, of microseconds, of hundredths and so on.
	count, ok := readInteger(value)
	if !ok {
		return nil, ""
	}
	if c.Kind == schema.UUID {
		bytes := partitioning.TwosComplement(count, 16)
		bytes[0] ^= 0x80 // DuckDB flips the first bit, so that UUIDs sort as signed numbers
		return c, scalar.Format(c, bytes)
	}
	if schema.FamilyOf(c) == schema.Decimals {
		precision, _ := strconv.Atoi(fmt.Sprint(details["width"]))
		scale, _ := strconv.Atoi(fmt.Sprint(details["scale"]))
		c.Precision = int32(precision)
		c.Scale = int32(scale)
	}
	return c, scalar.Format(c, scalar.BigKey(count))
}

// readInteger reads a JSON number, or the two halves of 64 bits in which DuckDB writes a wider one.
func readInteger(value any) (*big.Int, bool) {
	halves, isWide := value.(map[string]any)
	if !isWide {
		return new(big.Int).SetString(fmt.Sprint(value), 10)
	}

	upper, ok := readInteger(halves["upper"])
	if !ok {
		return nil, false
	}
	lower, ok := readInteger(halves["lower"])
	if !ok {
		return nil, false
	}
	upper.Lsh(upper, 64)
	return upper.Add(upper, lower), true
}
