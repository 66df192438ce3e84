package footer

import (
	"bytes"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func readLeaf(n *node) (*schema.Column, *form, error) {
	physical := n.fields.intOr(elementType, -1)
	spelt := leafTypeOf(n.fields)
	column, err := leafColumn(n, spelt, physical)
	if err != nil {
		return nil, nil, err
	}

	shape := &form{node: n, leaf: n.firstLeaf, physical: physical, perSecond: scalar.UnitsPerSecond(column)}
	if physical == typeFixed {
		shape.length = n.fields.intOr(elementLength, 0)
	}
	if spelt.unit == unitMillis {
		shape.perSecond = 1e3
	}
	isConvertedTimestamp := spelt.converted == convertedTimestampMillis || spelt.converted == convertedTimestampMicros
	shape.bareTimestamp = spelt.logical == 0 && isConvertedTimestamp

	usual := leafTypeOf(leafElement(column, nil))
	hasOtherUnit := usual.isTemporal() && spelt.logical != 0 && spelt.unit != usual.unit
	isTableKind := column.Kind != schema.Null && column.Kind != schema.TimestampTZNS
	shape.standard = shape.holds(column) && !hasOtherUnit && isTableKind
	shape.plain = spelt.readsAs(usual)
	return column, shape, nil
}

func leafColumn(n *node, spelt leafType, physical int64) (*schema.Column, error) {
	column := &schema.Column{Kind: spelt.kind(physical)}
	switch column.Kind {
	case 0:
		return nil, fault.Invalid.Errorf("it has no type that Parquet defines, or is a struct without fields")
	case schema.Geometry:
		column.Geo = nativeGeo(spelt.logical == logicalGeography, spelt.details.bytes(geometryCRS))
	case schema.Decimal:
		precision := spelt.details.intOr(decimalPrecision, n.fields.intOr(elementPrecision, 0))
		scale := spelt.details.intOr(decimalScale, n.fields.intOr(elementScale, 0))
		if precision < 1 || precision > 38 || scale < 0 || scale > precision {
			return nil, fault.Invalid.Errorf("it is DECIMAL(%d,%d), and DuckDB reads only 1 to 38 digits exactly", precision, scale)
		}
		column.Precision, column.Scale = int32(precision), int32(scale)
	default:
	}
	return column, nil
}

// A leaf's type is spelt in up to three ways. Its logical type counts first, then the older converted type, then the physical one.
var (
	physicalKinds = map[int64]schema.Kind{
		typeBoolean: schema.Boolean,
		typeInt32:   schema.Int32,
		typeInt64:   schema.Int64,
		typeInt96:   schema.Timestamp,
		typeFloat:   schema.Float32,
		typeDouble:  schema.Float64,
		typeBytes:   schema.Blob,
		typeFixed:   schema.Blob,
	}
	convertedKinds = map[int64]schema.Kind{
		convertedUTF8:            schema.Varchar,
		convertedEnum:            schema.Varchar,
		convertedJSON:            schema.JSON,
		convertedInterval:        schema.Interval,
		convertedDecimal:         schema.Decimal,
		convertedDate:            schema.Date,
		convertedTimeMillis:      schema.Time,
		convertedTimeMicros:      schema.Time,
		convertedTimestampMillis: schema.TimestampMS,
		convertedTimestampMicros: schema.Timestamp,
		convertedUint8:           schema.Uint8,
		convertedUint16:          schema.Uint16,
		convertedUint32:          schema.Uint32,
		convertedUint64:          schema.Uint64,
		convertedInt8:            schema.Int8,
		convertedInt16:           schema.Int16,
		convertedInt32:           schema.Int32,
		convertedInt64:           schema.Int64,
	}
	logicalKinds = map[int16]schema.Kind{
		logicalString:    schema.Varchar,
		logicalEnum:      schema.Varchar,
		logicalJSON:      schema.JSON,
		logicalUUID:      schema.UUID,
		logicalDecimal:   schema.Decimal,
		logicalDate:      schema.Date,
		logicalNull:      schema.Null,
		logicalFloat16:   schema.Float32,
		logicalGeometry:  schema.Geometry,
		logicalGeography: schema.Geometry,
	}
	signedKinds    = map[int64]schema.Kind{8: schema.Int8, 16: schema.Int16, 32: schema.Int32, 64: schema.Int64}
	unsignedKinds  = map[int64]schema.Kind{8: schema.Uint8, 16: schema.Uint16, 32: schema.Uint32, 64: schema.Uint64}
	timestampKinds = map[int16]schema.Kind{unitMillis: schema.TimestampMS, unitMicros: schema.Timestamp, unitNanos: schema.TimestampNS}
)

// leafType is a leaf's type as its element spells it.
type leafType struct {
	converted int64
	// logical is the member of LogicalType, or 0. It has the details, and for a time the unit.
	logical int16
	details object
	unit    int16
}

func leafTypeOf(element object) leafType {
	logical, details := element.union(elementLogical)
	unit, _ := details.union(timeUnit)
	return leafType{converted: element.intOr(elementConverted, convertedNone), logical: logical, details: details, unit: unit}
}

func (t leafType) isTemporal() bool { return t.logical == logicalTime || t.logical == logicalTimestamp }

// kind is 0 for a type that Parquet does not define.
func (t leafType) kind(physical int64) schema.Kind {
	if kind, ok := logicalKinds[t.logical]; ok {
		return kind
	}
	switch {
	case t.logical == logicalInteger && t.details.bool(integerSigned):
		return signedKinds[t.details.intOr(integerBits, 0)]
	case t.logical == logicalInteger:
		return unsignedKinds[t.details.intOr(integerBits, 0)]
	case t.isTemporal():
		return temporalKind(t.logical, t.details.bool(timeIsUTC), t.unit)
	}
	if kind, ok := convertedKinds[t.converted]; ok {
		return kind
	}
	return physicalKinds[physical]
}

// readsAs reports whether every reader takes this spelling for the one that a table's files have.
func (t leafType) readsAs(usual leafType) bool {
	switch t.logical {
	case 0:
		if usual.isTemporal() { // readers differ on whether it has a zone
			return false
		}
		return t.converted == usual.converted || t.converted == convertedInt32 || t.converted == convertedInt64
	case logicalInteger:
		return true
	}
	return t.logical == usual.logical && bytes.Equal(t.details.encode(), usual.details.encode())
}

func temporalKind(logical int16, isUTC bool, unit int16) schema.Kind {
	switch {
	case logical == logicalTime && isUTC:
		return schema.TimeTZ
	case logical == logicalTime && unit == unitNanos:
		return schema.TimeNS
	case logical == logicalTime:
		return schema.Time
	case isUTC && unit == unitNanos:
		return schema.TimestampTZNS
	case isUTC:
		return schema.TimestampTZ
	}
	return timestampKinds[unit]
}
