package iceberg

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// defaultText returns a column's default, which a schema has as JSON, or nil for NULL.
func defaultText(c *schema.Column, spelled jsontext.Value) (*string, error) {
	if len(spelled) == 0 || spelled.Kind() == 'n' {
		return nil, nil
	}
	if schema.IsNested(c) || c.Kind == schema.Geometry {
		return nil, errors.New("rlfs has no default but NULL for a struct, a list, a map or a geometry")
	}

	var text lenientText
	if err := text.UnmarshalJSON(spelled); err != nil {
		return nil, err
	}
	if c.Kind != schema.Blob {
		return checkedText(c, string(text))
	}

	data, err := hex.DecodeString(string(text))
	if err != nil {
		return nil, err
	}
	return new(scalar.Format(c, data)), nil
}

func checkedText(c *schema.Column, text string) (*string, error) {
	key, err := scalar.ParseValue(c, text)
	if err != nil {
		return nil, err
	}
	return new(scalar.Format(c, key)), nil
}

// plainValue gives one form to a partition's value, as Avro decodes it, that is the same before and after its
// column is promoted. The forms are nil, bool, int64, float64, string, *big.Rat, time.Time and time.Duration.
func plainValue(value any) (any, error) {
	switch v := value.(type) {
	case nil, bool, int64, float64, string, *big.Rat, time.Time, time.Duration:
		return v, nil
	case int32:
		return int64(v), nil
	case float32:
		return float64(v), nil
	case []byte:
		return string(v), nil
	case [16]byte:
		return string(v[:]), nil
	}
	return nil, errors.New("a partition's value is not of a primitive type")
}

// constantText returns a plain value as one of a column's, or nil for NULL.
func constantText(c *schema.Column, value any) (*string, error) {
	if value == nil {
		return nil, nil
	}
	text, suits := spell(c, value)
	if !suits {
		return nil, fmt.Errorf("its partition's value, %v, is not of the type %s", value, schema.TypeSQL(c))
	}
	return checkedText(c, text)
}

func spell(c *schema.Column, value any) (text string, suits bool) {
	family := schema.FamilyOf(c)
	isMoment := family == schema.Dates || family == schema.Timestamps || family == schema.Instants

	switch v := value.(type) {
	case bool:
		return fmt.Sprint(v), c.Kind == schema.Boolean
	case int64:
		if !isMoment && family != schema.Times && family != schema.Integers {
			return "", false
		}
		return scalar.Format(c, scalar.IntKey(v)), true
	case float64:
		if family != schema.Floats {
			return "", false
		}
		return scalar.Format(c, scalar.FloatKey(v)), true
	case *big.Rat:
		digits, _ := v.FloatPrec() // a decimal's digits do end
		return v.FloatString(digits), c.Kind == schema.Decimal
	case time.Time:
		return v.Format("2006-01-02 15:04:05.999999999"), isMoment
	case time.Duration:
		return time.Time{}.Add(v).Format("15:04:05.999999999"), c.Kind == schema.Time
	case string:
		return spellBytes(c, v)
	}
	return "", false
}

func spellBytes(c *schema.Column, value string) (text string, suits bool) {
	const uuidSize = 16
	isRawUUID := c.Kind == schema.UUID && len(value) == uuidSize
	if c.Kind == schema.Blob || isRawUUID {
		return scalar.Format(c, scalar.Key(value)), true
	}
	return value, c.Kind == schema.Varchar || c.Kind == schema.UUID
}
