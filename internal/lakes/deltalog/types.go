package deltalog

import (
	"encoding/json"
	"fmt"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

const (
	binary       = "binary"
	timestampNTZ = "timestamp_ntz"
)

// leafTypes has the Delta type that holds each kind's values exactly. Decimals are apart. Nanoseconds would be cut off, and
// times and intervals would lose their meaning.
var leafTypes = map[schema.Kind]string{
	schema.Boolean:     "boolean",
	schema.Int8:        "byte",
	schema.Int16:       "short",
	schema.Int32:       "integer",
	schema.Int64:       "long",
	schema.Uint8:       "short",
	schema.Uint16:      "integer",
	schema.Uint32:      "long",
	schema.Uint64:      "decimal(20,0)",
	schema.Float32:     "float",
	schema.Float64:     "double",
	schema.Date:        "date",
	schema.TimestampS:  timestampNTZ,
	schema.TimestampMS: timestampNTZ,
	schema.Timestamp:   timestampNTZ,
	schema.TimestampTZ: "timestamp",
	schema.Varchar:     "string",
	schema.JSON:        "string",
	schema.Blob:        binary,
	schema.UUID:        binary,
	schema.Geometry:    binary,
}

// typeOfLeaf is empty if Delta has no type for the column.
func typeOfLeaf(c *schema.Column) string {
	if c.Kind == schema.Decimal {
		return fmt.Sprintf("decimal(%d,%d)", c.Precision, c.Scale)
	}
	return leafTypes[c.Kind]
}

func checkTypes(table names.Table, leaves []schema.Path) error {
	for _, leaf := range leaves {
		if typeOfLeaf(leaf.Column()) == "" {
			return fault.Invalid.Errorf("%s cannot be read as a Delta table: its column %s has the type %s, which Delta lacks; "+
				"read its data/ as plain Parquet instead, with @prune to skip files", table, leaf, schema.TypeSQL(leaf.Column()))
		}
	}
	return nil
}

type structJSON struct {
	Type   string      `json:"type"`
	Fields []fieldJSON `json:"fields"`
}

type fieldJSON struct {
	Name     string `json:"name"`
	Type     any    `json:"type"`
	Nullable bool   `json:"nullable"`
	Metadata struct {
		Comment string `json:"comment,omitempty"`
	} `json:"metadata"`
}

type arrayJSON struct {
	Type         string `json:"type"`
	ElementType  any    `json:"elementType"`
	ContainsNull bool   `json:"containsNull"`
}

type mapJSON struct {
	Type              string `json:"type"`
	KeyType           any    `json:"keyType"`
	ValueType         any    `json:"valueType"`
	ValueContainsNull bool   `json:"valueContainsNull"`
}

func schemaString(columns []*schema.Column) (string, error) {
	spelled, err := json.Marshal(structOf(columns))
	return string(spelled), err
}

// structOf makes every field nullable. A file may mark a NOT NULL column as optional, and to Delta that is another type.
func structOf(columns []*schema.Column) structJSON {
	fields := make([]fieldJSON, len(columns))
	for i, c := range columns {
		fields[i] = fieldJSON{Name: c.Name, Type: typeOf(c), Nullable: true}
		fields[i].Metadata.Comment = c.Comment
	}
	return structJSON{Type: "struct", Fields: fields}
}

func typeOf(c *schema.Column) any {
	switch c.Kind {
	case schema.Struct:
		return structOf(c.Children)
	case schema.List:
		return arrayJSON{Type: "array", ElementType: typeOf(c.Children[0]), ContainsNull: true}
	case schema.Map:
		return mapJSON{Type: "map", KeyType: typeOf(c.Children[0]), ValueType: typeOf(c.Children[1]), ValueContainsNull: true}
	default:
		return typeOfLeaf(c)
	}
}
