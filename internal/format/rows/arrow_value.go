package rows

import (
	"bytes"
	"errors"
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

func appendArrowObject(out []byte, fields []arrowField, column func(int) arrow.Array, i int) (_ []byte, err error) {
	out = append(out, '{')
	for at := range fields {
		if at > 0 {
			out = append(out, ',')
		}
		f := &fields[at]
		out, _ = jsontext.AppendQuote(out, f.name) // a name that is not UTF-8 matches no column
		out, err = f.appendValue(append(out, ':'), column(at), i)
		if _, isNamed := errors.AsType[refusal](err); isNamed {
			return nil, err
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", f.name, err)
		}
	}
	return append(out, '}'), nil
}

// refusal is an error that names its column already.
type refusal struct{ error }

func (f *arrowField) appendValue(out []byte, values arrow.Array, i int) ([]byte, error) {
	if len(out) > MaxLine {
		return nil, ErrLongLine
	}
	if values.DataType().ID() == arrow.NULL || values.IsNull(i) {
		return append(out, "null"...), nil
	}

	switch a := values.(type) {
	case *array.Dictionary:
		return f.appendValue(out, a.Dictionary(), a.GetValueIndex(i))
	case *array.RunEndEncoded:
		return f.appendValue(out, a.Values(), a.GetPhysicalIndex(i))
	}
	if f.refusal != nil {
		return nil, refusal{f.refusal}
	}

	switch a := values.(type) {
	case *array.Struct:
		return appendArrowObject(out, f.children, a.Field, i)
	case *array.Map:
		return f.appendMap(out, a, i)
	case array.ListLike:
		return f.appendList(out, a, i)
	case interface{ Value(int) string }:
		return f.appendText(out, a.Value(i))
	case interface{ Value(int) []byte }:
		return f.appendBytes(out, a.Value(i))
	}
	return f.appendScalar(out, values, i)
}

func (f *arrowField) appendText(out []byte, text string) ([]byte, error) {
	if f.extension != meaning.ArrowJSON {
		return jsontext.AppendQuote(out, text)
	}
	if !jsontext.Value(text).IsValid(jsonOptions) {
		return nil, errors.New("it is an arrow.json, but not valid JSON")
	}
	return append(out, text...), nil
}

var blobColumn = &schema.Column{Kind: schema.Blob}

func (f *arrowField) appendBytes(out, value []byte) ([]byte, error) {
	if f.extension == meaning.ArrowUUID && len(value) == len(uuid.Nil) {
		return jsontext.AppendQuote(out, uuid.UUID(value).String())
	}
	return jsontext.AppendQuote(out, scalar.Format(blobColumn, value))
}

func (f *arrowField) appendScalar(out []byte, values arrow.Array, i int) ([]byte, error) {
	switch a := values.(type) {
	case *array.Int8:
		if f.extension == meaning.ArrowBool8 {
			return strconv.AppendBool(out, a.Value(i) != 0), nil
		}
		return append(out, a.ValueStr(i)...), nil
	case *array.Boolean, *array.Int16, *array.Int32, *array.Int64, *array.Uint8, *array.Uint16, *array.Uint32, *array.Uint64:
		return append(out, a.ValueStr(i)...), nil
	case *array.Float16:
		return appendFloat(out, float64(a.Value(i).Float32())), nil
	case *array.Float32:
		return appendFloat(out, float64(a.Value(i))), nil
	case *array.Float64:
		return appendFloat(out, a.Value(i)), nil
	case *array.Decimal32:
		return appendDecimal(out, big.NewInt(int64(a.Value(i))), a), nil
	case *array.Decimal64:
		return appendDecimal(out, big.NewInt(int64(a.Value(i))), a), nil
	case *array.Decimal128:
		return appendDecimal(out, a.Value(i).BigInt(), a), nil
	case *array.Decimal256:
		return appendDecimal(out, a.Value(i).BigInt(), a), nil
	case *array.Duration:
		return f.appendDuration(out, int64(a.Value(i)), a.DataType().(*arrow.DurationType).Unit)
	case *array.MonthInterval:
		if f.unit() == schema.Months {
			return strconv.AppendInt(out, int64(a.Value(i)), 10), nil
		}
	}

	text, isTemporal := arrowTemporal(values, i)
	if !isTemporal {
		return nil, fmt.Errorf("the Arrow type %s is not supported", values.DataType())
	}
	return jsontext.AppendQuote(out, text)
}

// unit is what the field's column counts, if it holds durations.
func (f *arrowField) unit() schema.Unit {
	if f.column == nil {
		return ""
	}
	return schema.UnitOf(f.column)
}

// appendDuration writes an exact count of the column's unit, or else an interval.
func (f *arrowField) appendDuration(out []byte, count int64, unit arrow.TimeUnit) ([]byte, error) {
	wanted := f.unit()
	if wanted == "" {
		return jsontext.AppendQuote(out, durationText(count, unit))
	}
	return fmt.Appendf(out, "%de%d", count, wanted.Digits()-arrowUnits[unit].Digits()), nil
}

func appendDecimal(out []byte, digits *big.Int, values arrow.Array) []byte {
	return fmt.Appendf(out, "%se%d", digits, -values.DataType().(arrow.DecimalType).GetScale())
}

func appendFloat(out []byte, f float64) []byte {
	text := strconv.FormatFloat(f, 'e', -1, 64)
	if math.IsNaN(f) || math.IsInf(f, 0) { // JSON has no such numbers
		text = strconv.Quote(text)
	}
	return append(out, text...)
}

func (f *arrowField) appendList(out []byte, list array.ListLike, i int) (_ []byte, err error) {
	out = append(out, '[')
	start, end := list.ValueOffsets(i)
	for j := start; j < end; j++ {
		if j > start {
			out = append(out, ',')
		}
		out, err = f.children[0].appendValue(out, list.ListValues(), int(j))
		if err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

func (f *arrowField) appendMap(out []byte, entries *array.Map, i int) ([]byte, error) {
	out = append(out, '{')
	start, end := entries.ValueOffsets(i)
	for j := start; j < end; j++ {
		if j > start {
			out = append(out, ',')
		}
		key, err := f.children[0].appendValue(nil, entries.Keys(), int(j))
		if err != nil {
			return nil, err
		}
		if !bytes.HasPrefix(key, []byte(`"`)) {
			key, _ = jsontext.AppendQuote(nil, key) // JSON is UTF-8
		}

		out = append(append(out, key...), ':')
		out, err = f.children[1].appendValue(out, entries.Items(), int(j))
		if err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}
