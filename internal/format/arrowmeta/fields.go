package arrowmeta

import (
	"encoding/binary"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Type is an Arrow type that a Parquet file may store as something else.
type Type int

// The types. Every other is Plain.
const (
	Plain Type = iota
	Duration
	Timestamp
	Time
	Date64
	Int128
	Uint128
)

// Field is a field of an Arrow schema. A dictionary has the type of its values.
type Field struct {
	Name string
	Type Type
	// Unit is that of a duration, a timestamp or a time.
	Unit  schema.Unit
	Zoned bool
	// Ordered is set for a dictionary whose order means something.
	Ordered bool
	// Extension is the name of its extension type, if any, and Parameters that type's metadata.
	Extension, Parameters string
	// Children are a struct's fields, a list's element, or a map's key and value.
	Children []Field
}

// Fields returns the fields of a schema message, or false if it is damaged.
func Fields(message []byte) (fields []Field, ok bool) {
	defer func() {
		if recover() != nil {
			fields, ok = nil, false
		}
	}()
	return readFields(schemaOf(message), schemaFields, 0)
}

// schemaOf returns the schema in a message that starts with its length.
func schemaOf(message []byte) table {
	if binary.LittleEndian.Uint32(message) == continuation {
		message = message[4:]
	}
	return root(message[4:]).child(messageHeader)
}

func readFields(parent table, n, depth int) (fields []Field, ok bool) {
	if depth > maxDepth+1 {
		return nil, false
	}
	ok = parent.each(n, func(encoded table) bool {
		field, ok := readField(encoded, depth)
		fields = append(fields, field)
		return ok
	})
	return fields, ok
}

func readField(encoded table, depth int) (Field, bool) {
	field := Field{Name: encoded.text(fieldName)}
	readType(&field, encoded)
	if encoded.offset(fieldDictionary) != 0 {
		dictionary := encoded.child(fieldDictionary)
		field.Ordered = dictionary.GetBoolSlot(slot(dictionaryOrdered), false)
	}

	withinBudget := encoded.each(fieldMetadata, func(pair table) bool {
		switch pair.text(pairKey) {
		case "ARROW:extension:name":
			field.Extension = pair.text(pairValue)
		case "ARROW:extension:metadata":
			field.Parameters = pair.text(pairValue)
		}
		return isSafePair(pair)
	})
	if !withinBudget || !encoded.spend(len(field.Name)) {
		return field, false
	}

	children, ok := readFields(encoded, fieldChildren, depth+1)
	if encoded.GetByteSlot(slot(fieldTypeKind), 0) == typeMap && len(children) == 1 {
		children = children[0].Children
	}
	field.Children = children
	return field, ok
}

var units = [...]schema.Unit{schema.Seconds, schema.Milliseconds, schema.Microseconds, schema.Nanoseconds}

func readType(f *Field, encoded table) {
	const seconds, millis = 0, 1
	details := encoded.child(fieldType)
	switch encoded.GetByteSlot(slot(fieldTypeKind), 0) {
	case typeDuration:
		f.Type = Duration
		f.Unit = units[details.GetInt16Slot(slot(typeUnit), millis)]
	case typeTime:
		f.Type = Time
		f.Unit = units[details.GetInt16Slot(slot(typeUnit), millis)]
	case typeTimestamp:
		f.Type = Timestamp
		f.Unit = units[details.GetInt16Slot(slot(typeUnit), seconds)]
		f.Zoned = details.text(typeZone) != ""
	case typeDate:
		if details.GetInt16Slot(slot(typeUnit), millis) == millis {
			f.Type = Date64
		}
	case typeInt:
		if details.GetInt32Slot(slot(typeIntBits), 0) != 128 { // only Polars writes these
			return
		}
		f.Type = Uint128
		if details.GetBoolSlot(slot(typeIntSigned), false) {
			f.Type = Int128
		}
	}
}
