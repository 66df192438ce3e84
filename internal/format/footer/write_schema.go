package footer

import (
	"math"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Each type has one Parquet form in a table, since Polars and pandas fail on a folder that mixes forms.
// Only a decimal's storage, and whether a top-level column is required, may differ between files.

// storage is the physical type, and the length if that is fixed, in which a table stores a type.
func storage(c *schema.Column) (physical, length int64) {
	switch family := schema.FamilyOf(c); {
	case c.Kind == schema.Boolean:
		return typeBoolean, 0
	case c.Kind == schema.Float32:
		return typeFloat, 0
	case c.Kind == schema.Float64:
		return typeDouble, 0
	case c.Kind == schema.Interval:
		return typeFixed, 12
	case c.Kind == schema.UUID, c.Precision > 18:
		return typeFixed, 16
	case c.Kind == schema.Date, family == schema.Integers && schema.Bits(c) <= 32, family == schema.Decimals && c.Precision <= 9:
		return typeInt32, 0
	case family == schema.Other && c.Kind != schema.TimeTZ:
		return typeBytes, 0
	}
	return typeInt64, 0
}

// holds reports whether a leaf's physical type is one that a table may store a type in.
func (f *form) holds(c *schema.Column) bool {
	if c.Kind != schema.Decimal {
		physical, length := storage(c)
		return f.physical == physical && f.length == length
	}
	size, ok := map[int64]int64{typeInt32: 4, typeInt64: 8, typeFixed: f.length}[f.physical]
	return ok && size <= 16 && float64(c.Precision) <= float64(8*size-1)*math.Log10(2)
}

// leafElement is a leaf's type, in a given form or else the usual one.
func leafElement(c *schema.Column, in *form) object {
	physical, length := storage(c)
	if in != nil {
		physical, length = in.physical, in.length
	}
	element := object{i32(elementType, physical)}
	if physical == typeFixed {
		element = append(element, i32(elementLength, length))
	}
	return element.with(annotations(c)...)
}

func annotated(converted int64, logical int16, details ...wireField) (fields []wireField) {
	if converted != convertedNone {
		fields = append(fields, i32(elementConverted, converted))
	}
	if logical != 0 {
		fields = append(fields, nested(elementLogical, nested(logical, details...)))
	}
	return fields
}

func annotations(c *schema.Column) []wireField {
	temporal := func(converted int64, logical int16, isUTC bool, unit int16) []wireField {
		return annotated(converted, logical, boolean(timeIsUTC, isUTC), nested(timeUnit, nested(unit)))
	}
	switch c.Kind {
	case schema.Int8, schema.Int16, schema.Uint8, schema.Uint16, schema.Uint32, schema.Uint64:
		converted := int64(convertedInt8)
		if schema.IsUnsigned(c) {
			converted = convertedUint8
		}
		converted += int64(math.Log2(float64(schema.Bits(c) / 8)))
		return annotated(converted, logicalInteger, wireField{integerBits, wireByte, []byte{byte(schema.Bits(c))}}, boolean(integerSigned, !schema.IsUnsigned(c)))
	case schema.Decimal:
		precision, scale := int64(c.Precision), int64(c.Scale)
		return append(annotated(convertedDecimal, logicalDecimal, i32(decimalScale, scale), i32(decimalPrecision, precision)),
			i32(elementScale, scale), i32(elementPrecision, precision))
	case schema.Date:
		return annotated(convertedDate, logicalDate)
	case schema.Time, schema.TimeTZ:
		return temporal(convertedTimeMicros, logicalTime, c.Kind == schema.TimeTZ, unitMicros)
	case schema.TimeNS:
		return temporal(convertedNone, logicalTime, false, unitNanos)
	case schema.TimestampMS:
		return temporal(convertedTimestampMillis, logicalTimestamp, false, unitMillis)
	case schema.TimestampS, schema.Timestamp, schema.TimestampTZ:
		return temporal(convertedTimestampMicros, logicalTimestamp, c.Kind == schema.TimestampTZ, unitMicros)
	case schema.TimestampNS, schema.TimestampTZNS:
		return temporal(convertedNone, logicalTimestamp, c.Kind == schema.TimestampTZNS, unitNanos)
	case schema.Interval:
		return annotated(convertedInterval, 0)
	case schema.Varchar:
		return annotated(convertedUTF8, logicalString)
	case schema.JSON:
		return annotated(convertedJSON, logicalJSON)
	case schema.UUID:
		return annotated(convertedNone, logicalUUID)
	case schema.List:
		return annotated(convertedList, logicalList)
	case schema.Map:
		return annotated(convertedMap, logicalMap)
	default:
		return nil
	}
}

// schemaWriter spells a table's columns as Parquet schema elements.
type schemaWriter struct {
	withIDs  bool
	elements [][]byte
	leaves   []writtenLeaf
}

type writtenLeaf struct {
	column *schema.Column
	// path is the encoded names of the elements that lead to it.
	path                         [][]byte
	maxDefinition, maxRepetition int
}

// write adds a column under parent. Its leaves take their forms, in order, from forms, if there are any.
func (w *schemaWriter) write(c *schema.Column, repetition int64, parent writtenLeaf, forms *[]*form) {
	at := parent.descend(c.Name, repetition)
	element := object{i32(elementRepetition, repetition), text(elementName, c.Name)}
	if w.withIDs {
		element = append(element, i32(elementID, c.Id))
	}
	if !schema.IsNested(c) {
		var in *form
		if len(*forms) > 0 {
			in, *forms = (*forms)[0], (*forms)[1:]
		}
		at.column = c
		w.elements, w.leaves = append(w.elements, leafElement(c, in).with(element...).encode()), append(w.leaves, at)
		return
	}
	children := i32(elementChildren, int64(len(c.Children)))
	if c.Kind == schema.Struct {
		w.elements = append(w.elements, element.with(children).encode())
	} else {
		entries := map[schema.Kind]string{schema.List: "list", schema.Map: "key_value"}[c.Kind]
		at = at.descend(entries, repeated)
		w.elements = append(w.elements, element.with(append(annotations(c), i32(elementChildren, 1))...).encode(),
			object{i32(elementRepetition, repeated), text(elementName, entries), children}.encode())
	}
	for i, child := range c.Children {
		w.write(child, childRepetition(c, i), at, forms)
	}
}

func childRepetition(parent *schema.Column, position int) int64 {
	if parent.Kind == schema.Map && position == 0 {
		return required
	}
	return optional
}

func (l writtenLeaf) descend(name string, repetition int64) writtenLeaf {
	l.path = append(l.path[:len(l.path):len(l.path)], encodeText(name))
	if repetition != required {
		l.maxDefinition++
	}
	if repetition == repeated {
		l.maxRepetition++
	}
	return l
}

func rootElement(columns int) []byte {
	return object{text(elementName, "schema"), i32(elementChildren, int64(columns))}.encode()
}
