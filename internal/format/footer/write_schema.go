package footer

import (
	"math"
	"slices"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Each type has one Parquet form in a table, since Polars and pandas fail on a folder that mixes forms.
// Only a decimal's storage, and whether a top-level column is required, may differ between files.

// storage is the physical type, and the length if that is fixed, in which a table stores a type.
func storage(c *schema.Column) (physical, length int64) {
	family := schema.FamilyOf(c)
	isSmallInteger := family == schema.Integers && schema.Bits(c) <= 32
	isSmallDecimal := family == schema.Decimals && c.Precision <= 9
	switch {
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
	case c.Kind == schema.Date, isSmallInteger, isSmallDecimal:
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

	var size int64
	switch f.physical {
	case typeInt32:
		size = 4
	case typeInt64:
		size = 8
	case typeFixed:
		size = f.length
	default:
		return false
	}
	mostDigits := float64(8*size-1) * math.Log10(2) // one bit is the sign
	return size <= 16 && float64(c.Precision) <= mostDigits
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

// annotated is the fields for a converted and a logical type, either of which may be absent.
func annotated(converted int64, logical int16, details ...wireField) (fields []wireField) {
	if converted != convertedNone {
		fields = append(fields, i32(elementConverted, converted))
	}
	if logical != 0 {
		fields = append(fields, nested(elementLogical, nested(logical, details...)))
	}
	return fields
}

// annotations is the fields of an element that say what its physical type stands for.
func annotations(c *schema.Column) []wireField {
	integer := func(converted int64) []wireField {
		return annotated(converted, logicalInteger, i8(integerBits, schema.Bits(c)), boolean(integerSigned, !schema.IsUnsigned(c)))
	}
	temporal := func(converted int64, logical int16, isUTC bool, unit int16) []wireField {
		return annotated(converted, logical, boolean(timeIsUTC, isUTC), nested(timeUnit, nested(unit)))
	}

	switch c.Kind {
	case schema.Int8:
		return integer(convertedInt8)
	case schema.Int16:
		return integer(convertedInt16)
	case schema.Uint8:
		return integer(convertedUint8)
	case schema.Uint16:
		return integer(convertedUint16)
	case schema.Uint32:
		return integer(convertedUint32)
	case schema.Uint64:
		return integer(convertedUint64)
	case schema.Decimal:
		precision, scale := int64(c.Precision), int64(c.Scale)
		fields := annotated(convertedDecimal, logicalDecimal, i32(decimalScale, scale), i32(decimalPrecision, precision))
		return append(fields, i32(elementScale, scale), i32(elementPrecision, precision))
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
	// forms has the forms that the next leaves must keep.
	forms []*form
}

// writtenLeaf is a leaf's place in the new schema.
type writtenLeaf struct {
	column *schema.Column
	// path is the encoded names of the elements that lead to it.
	path                         [][]byte
	maxDefinition, maxRepetition int
}

// addColumn adds a top-level column. Its leaves keep the given forms, in order, or without any take the usual ones.
func (w *schemaWriter) addColumn(c *schema.Column, repetition int64, forms []*form) {
	w.forms = forms
	w.write(c, repetition, writtenLeaf{})
}

func (w *schemaWriter) write(c *schema.Column, repetition int64, parent writtenLeaf) {
	at := parent.descend(c.Name, repetition)
	element := object{i32(elementRepetition, repetition), text(elementName, c.Name)}
	if w.withIDs {
		element = append(element, i32(elementID, c.Id))
	}
	if !schema.IsNested(c) {
		at.column = c
		w.leaves = append(w.leaves, at)
		w.add(leafElement(c, w.nextForm()).with(element...))
		return
	}

	children := i32(elementChildren, int64(len(c.Children)))
	if c.Kind == schema.Struct {
		w.add(element.with(children))
	} else {
		entries := listEntriesName
		if c.Kind == schema.Map {
			entries = mapEntriesName
		}
		w.add(element.with(annotations(c)...).with(i32(elementChildren, 1)))
		w.add(object{i32(elementRepetition, repeated), text(elementName, entries), children})
		at = at.descend(entries, repeated)
	}

	for i, child := range c.Children {
		w.write(child, childRepetition(c, i), at)
	}
}

func (w *schemaWriter) add(element object) { w.elements = append(w.elements, element.encode()) }

func (w *schemaWriter) nextForm() *form {
	if len(w.forms) == 0 {
		return nil
	}
	next := w.forms[0]
	w.forms = w.forms[1:]
	return next
}

func childRepetition(parent *schema.Column, position int) int64 {
	if parent.Kind == schema.Map && position == 0 {
		return required
	}
	return optional
}

func (l writtenLeaf) descend(name string, repetition int64) writtenLeaf {
	l.path = append(slices.Clip(l.path), encodeText(name))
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
