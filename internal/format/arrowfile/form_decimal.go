package arrowfile

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// decimalForm chooses the physical type that DuckDB would, so that the pages need not be written again.
func decimalForm(kind arrow.DecimalType) (form, error) {
	const digitsOfInt32, digitsOfInt64 = 9, 18
	precision, scale := kind.GetPrecision(), kind.GetScale()
	if precision < 1 || precision > decimal128.MaxPrecision || scale < 0 || scale > precision {
		return form{}, fmt.Errorf("it is DECIMAL(%d,%d), and a table's have 1 to 38 digits, with a scale from 0 up to that; cast it", precision, scale)
	}

	logical := schema.NewDecimalLogicalType(precision, scale)
	switch {
	case precision <= digitsOfInt32:
		return int32Form(logical, decimalReader(kind, lowBits[int32])), nil
	case precision <= digitsOfInt64:
		return int64Form(logical, decimalReader(kind, lowBits[int64])), nil
	}
	return fixedForm(logical, arrow.Decimal128SizeBytes, decimalReader(kind, bigEndian)), nil
}

func lowBits[T integer](n decimal128.Num) T { return T(n.LowBits()) }

func bigEndian(n decimal128.Num) parquet.FixedLenByteArray {
	bytes := make([]byte, 0, arrow.Decimal128SizeBytes)
	bytes = binary.BigEndian.AppendUint64(bytes, uint64(n.HighBits()))
	return binary.BigEndian.AppendUint64(bytes, n.LowBits())
}

func decimalReader[T any](kind arrow.DecimalType, store func(decimal128.Num) T) reader[T] {
	highest := decimal128.GetMaxValue(kind.GetPrecision())
	lowest := highest.Negate()

	return func(from arrow.Array, i int) (stored T, err error) {
		n, fits := decimalAt(from, i)
		if !fits || n.Less(lowest) || n.Greater(highest) {
			return stored, fmt.Errorf("a value has more digits than its type, DECIMAL(%d,%d)", kind.GetPrecision(), kind.GetScale())
		}
		return store(n), nil
	}
}

func decimalAt(from arrow.Array, i int) (n decimal128.Num, fits bool) {
	switch a := from.(type) {
	case *array.Decimal32:
		return decimal128.FromI64(int64(a.Value(i))), true
	case *array.Decimal64:
		return decimal128.FromI64(int64(a.Value(i))), true
	case *array.Decimal256:
		words := a.Value(i).Array() // the lowest first
		sign := uint64(int64(words[1]) >> 63)
		return decimal128.New(int64(words[1]), words[0]), words[2] == sign && words[3] == sign
	}
	return from.(*array.Decimal128).Value(i), true
}
