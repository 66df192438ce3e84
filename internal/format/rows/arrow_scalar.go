package rows

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/format/meaning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// spell returns a value that is neither nested nor a string, as text that loses nothing of it. arrow-go's
// own JSON would drop the time of day in a Date64, and knows nothing of a column's unit.
func (f *arrowField) spell(values arrow.Array, i int) (jsontext.Kind, string, error) {
	switch a := values.(type) {
	case interface{ Value(int) []byte }:
		return stringKind, f.bytesText(a.Value(i)), nil
	case *array.Boolean:
		return spellBoolean(a.Value(i))
	case *array.Int8:
		if f.extension == meaning.ArrowBool8 {
			return spellBoolean(a.Value(i) != 0)
		}
		return numberKind, a.ValueStr(i), nil
	case *array.Int16, *array.Int32, *array.Int64, *array.Uint8, *array.Uint16, *array.Uint32, *array.Uint64:
		return numberKind, a.ValueStr(i), nil
	case *array.Float16:
		return spellFloat(float64(a.Value(i).Float32()))
	case *array.Float32:
		return spellFloat(float64(a.Value(i)))
	case *array.Float64:
		return spellFloat(a.Value(i))
	case *array.Decimal32:
		return numberKind, decimalText(big.NewInt(int64(a.Value(i))), a), nil
	case *array.Decimal64:
		return numberKind, decimalText(big.NewInt(int64(a.Value(i))), a), nil
	case *array.Decimal128:
		return numberKind, decimalText(a.Value(i).BigInt(), a), nil
	case *array.Decimal256:
		return numberKind, decimalText(a.Value(i).BigInt(), a), nil
	case *array.Duration:
		return f.spellDuration(int64(a.Value(i)), a.DataType().(*arrow.DurationType).Unit)
	case *array.MonthInterval:
		if f.unit() == schema.Months {
			return numberKind, strconv.Itoa(int(a.Value(i))), nil
		}
	}

	text, isTemporal := arrowTemporal(values, i)
	if !isTemporal {
		return brokenKind, "", fmt.Errorf("the Arrow type %s is not supported", values.DataType())
	}
	return stringKind, text, nil
}

var blobColumn = &schema.Column{Kind: schema.Blob}

func (f *arrowField) bytesText(value []byte) string {
	if f.extension == meaning.ArrowUUID && len(value) == len(uuid.Nil) {
		return uuid.UUID(value).String()
	}
	return scalar.Format(blobColumn, value)
}

func spellBoolean(value bool) (jsontext.Kind, string, error) {
	if value {
		return trueKind, "true", nil
	}
	return falseKind, "false", nil
}

func spellFloat(value float64) (jsontext.Kind, string, error) {
	text := strconv.FormatFloat(value, 'e', -1, 64)
	if math.IsNaN(value) || math.IsInf(value, 0) { // JSON has no such numbers
		return stringKind, text, nil
	}
	return numberKind, text, nil
}

func decimalText(digits *big.Int, values arrow.Array) string {
	scale := values.DataType().(arrow.DecimalType).GetScale()
	return fmt.Sprintf("%se%d", digits, -scale)
}

// unit is what the field's column counts, if it holds durations.
func (f *arrowField) unit() schema.Unit {
	if f.column == nil {
		return ""
	}
	return schema.UnitOf(f.column)
}

// spellDuration gives an exact count of the column's unit, or an interval if it has none.
func (f *arrowField) spellDuration(count int64, unit arrow.TimeUnit) (jsontext.Kind, string, error) {
	wanted := f.unit()
	if wanted == "" {
		return stringKind, durationText(count, unit), nil
	}
	exponent := wanted.Digits() - arrowUnits[unit].Digits()
	return numberKind, fmt.Sprintf("%de%d", count, exponent), nil
}
