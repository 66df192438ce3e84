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
			fields = nil
			ok = false
		}
	}()

	return readFields(schemaOf(message), schemaFields, 0)
}

// schemaOf returns the schema in a message that starts with its length.
func schemaOf(message []byte) table {
	if binary.LittleEndian.Uint32(message) == continuation {
		message = message[lengthSize:]
	}
	return root(message[lengthSize:]).child(messageHeader)
}

// readFields reads the vector in a slot. If it fails, it still returns the fields that it came to.
func readFields(parent table, n, depth int) ([]Field, bool) {
	if depth > maxDepth+1 {
		return nil, false
	}

	var fields []Field
	ok := parent.all(n, func(encoded table) bool {
		field, ok := readField(encoded, depth)
		fields = append(fields, field)
		return ok
	})
	return fields, ok
}

func readField(encoded table, depth int) (Field, bool) {
	field := Field{Name: encoded.text(fieldName)}
	field.readType(encoded)
	if encoded.has(fieldDictionary) {
		dictionary := encoded.child(fieldDictionary)
		field.Ordered = dictionary.GetBoolSlot(slot(dictionaryOrdered), false)
	}

	ok := encoded.all(fieldMetadata, field.readPair)
	if !ok {
		return field, false
	}
	ok = encoded.spend(len(field.Name))
	if !ok {
		return field, false
	}

	field.Children, ok = readFields(encoded, fieldChildren, depth+1)
	if encoded.kind(fieldTypeKind) == typeMap && len(field.Children) == 1 { // Arrow puts the key and the value in a struct
		field.Children = field.Children[0].Children
	}
	return field, ok
}

// readPair takes one entry of the field's metadata, and reports whether the walk is still within its budget.
func (f *Field) readPair(pair table) bool {
	switch pair.text(pairKey) {
	case arrowExtensionKey:
		f.Extension = pair.text(pairValue)
	case "ARROW:extension:metadata":
		f.Parameters = pair.text(pairValue)
	}
	return spendOnPair(pair)
}

var units = [...]schema.Unit{schema.Seconds, schema.Milliseconds, schema.Microseconds, schema.Nanoseconds}

// unit reads that of a type. A FlatBuffer leaves out a value that is the usual one for its slot.
func (t table) unit(usual int16) int16 { return t.GetInt16Slot(slot(typeUnit), usual) }

func (f *Field) readType(encoded table) {
	details := encoded.child(fieldType)
	switch encoded.kind(fieldTypeKind) {
	case typeDuration:
		f.Type = Duration
		f.Unit = units[details.unit(inMilliseconds)]
	case typeTime:
		f.Type = Time
		f.Unit = units[details.unit(inMilliseconds)]
	case typeTimestamp:
		f.Type = Timestamp
		f.Unit = units[details.unit(inSeconds)]
		f.Zoned = details.text(typeZone) != ""
	case typeDate:
		if details.unit(inMilliseconds) == inMilliseconds {
			f.Type = Date64
		}
	case typeInt:
		f.Type = integerType(details)
	}
}

// integerType tells apart the integers of 128 bits, which only Polars writes.
func integerType(details table) Type {
	if details.GetInt32Slot(slot(typeIntBits), 0) != 128 {
		return Plain
	}
	if details.GetBoolSlot(slot(typeIntSigned), false) {
		return Int128
	}
	return Uint128
}
