package replica

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// maxExactInteger is how far a double can count without skipping any whole number.
const maxExactInteger = 1 << 53

// argument gives a whole number as an integer, since an integer column's index does not serve a comparison with a double.
func argument(parameter *structpb.Value) any {
	switch value := parameter.AsInterface().(type) {
	case float64:
		if value == math.Trunc(value) && math.Abs(value) <= maxExactInteger {
			return int64(value)
		}
		return value
	case []any:
		for i, element := range parameter.GetListValue().Values {
			value[i] = argument(element)
		}
		return value
	default:
		return value
	}
}

// decodeRow reads a row whose values the engine has given as JSON, with nil for NULL.
func decodeRow(columns []engine.ResultColumn, texts []*string) (*structpb.ListValue, error) {
	row := &structpb.ListValue{Values: make([]*structpb.Value, len(texts))}
	for i, text := range texts {
		if text == nil {
			row.Values[i] = structpb.NewNullValue()
			continue
		}

		var value any
		decoder := json.NewDecoder(strings.NewReader(*text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			return nil, fault.Invalid.Errorf("column %s: %w", columns[i].Name, err)
		}
		row.Values[i] = exactValue(value, strings.HasPrefix(columns[i].Type, "DECIMAL"))
	}
	return row, nil
}

// exactValue turns decoded JSON into a value of the API, with its numbers as exactNumber gives them.
func exactValue(value any, isDecimal bool) *structpb.Value {
	switch value := value.(type) {
	case json.Number:
		return exactNumber(value, isDecimal)
	case []any:
		list := &structpb.ListValue{}
		for _, element := range value {
			list.Values = append(list.Values, exactValue(element, isDecimal))
		}
		return structpb.NewListValue(list)
	case map[string]any:
		object := &structpb.Struct{Fields: map[string]*structpb.Value{}}
		for name, field := range value {
			object.Fields[name] = exactValue(field, false)
		}
		return structpb.NewStructValue(object)
	default:
		plain, _ := structpb.NewValue(value) // it fails only for text that is not UTF-8, which JSON's is
		return plain
	}
}

// exactNumber keeps as text a decimal, and any number that a double would change.
func exactNumber(number json.Number, isDecimal bool) *structpb.Value {
	text := number.String()
	if isDecimal {
		return structpb.NewStringValue(text)
	}

	double, _ := number.Float64() // one that is out of range becomes infinite, and so is changed
	written, _ := scalar.ParseNumber(text)
	shortest, _ := scalar.ParseNumber(strconv.FormatFloat(double, 'e', -1, 64))
	isChanged := written != shortest
	isHugeInteger := math.Abs(double) > maxExactInteger && !strings.ContainsAny(text, ".eE")
	if isChanged || isHugeInteger {
		return structpb.NewStringValue(text)
	}
	return structpb.NewNumberValue(double)
}
