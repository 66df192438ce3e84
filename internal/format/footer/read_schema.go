package footer

import (
	"bytes"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// node is an element of a Parquet schema, with its children.
type node struct {
	fields   object
	children []*node
	// firstLeaf and endLeaf bound the chunks under it.
	firstLeaf, endLeaf int
}

func (n *node) name() string      { return string(n.fields.bytes(elementName)) }
func (n *node) repetition() int64 { return n.fields.intOr(elementRepetition, required) }
func (n *node) converted() int64  { return n.fields.intOr(elementConverted, convertedNone) }

// form is how a file stores one of its columns.
type form struct {
	fieldID int64
	hasID   bool
	// For a leaf: its chunk's position, its physical type, and the length if that is fixed.
	leaf             int
	physical, length int64
	required         bool
	node             *node
	// For a timestamp: its unit, and whether it has only the older annotation.
	perSecond     int64
	bareTimestamp bool
	// standard is set if the chunks are laid out as a table's must be, and plain if, besides, the
	// schema spells them as every reader expects.
	standard, plain bool
}

const (
	// A list or a map takes two levels of a Parquet schema.
	maxElementDepth = 2*schema.MaxDepth + 2
	maxElements     = 8 * schema.MaxColumns
)

var errTooWide = fault.Invalid.Errorf("it has more columns than the limit of %d", schema.MaxColumns)

func (f *Footer) readSchema() error {
	var elements []object
	for encoded := range f.meta.list(fileSchema) {
		if elements = append(elements, parseObject(encoded)); len(elements) > maxElements {
			return errTooWide
		}
	}
	root, rest, err := f.readNode(elements, 0)
	if err != nil {
		return err
	}
	if len(rest) > 0 || len(root.children) == 0 {
		return corrupt("its schema has no columns, or elements outside its tree")
	}
	f.top = root.children
	for _, n := range f.top {
		column, err := f.readField(n)
		if err != nil {
			return fault.Invalid.Errorf("column %s: %w", n.name(), err)
		}
		f.Columns = append(f.Columns, column)
	}
	f.paths = schema.Leaves(f.Columns...)
	f.readGeo()
	return nil
}

func (f *Footer) readNode(elements []object, depth int) (*node, []object, error) {
	if len(elements) == 0 {
		return nil, nil, corrupt("its schema ends early")
	}
	if depth > maxElementDepth {
		return nil, nil, fault.Invalid.Errorf("it has a column nested deeper than the limit of %d", schema.MaxDepth)
	}
	n, rest := &node{fields: elements[0], firstLeaf: f.leaves}, elements[1:]
	for range n.fields.intOr(elementChildren, 0) {
		child, after, err := f.readNode(rest, depth+1)
		if err != nil {
			return nil, nil, err
		}
		n.children, rest = append(n.children, child), after
	}
	if len(n.children) == 0 {
		if f.leaves++; f.leaves > schema.MaxColumns+2 { // DuckLake adds two of its own
			return nil, nil, errTooWide
		}
	}
	n.endLeaf = f.leaves
	return n, rest, nil
}

// readField reads a top-level column or a part of one. A bare repeated field is a list.
func (f *Footer) readField(n *node) (*schema.Column, error) {
	column, err := f.readType(n)
	if err != nil {
		return nil, err
	}
	if n.repetition() == repeated {
		column = schema.ListOf(column)
		f.forms[column] = &form{}
	}
	form := f.forms[column]
	form.fieldID, form.hasID = n.fields.int(elementID)
	column.Name, form.required = n.name(), n.repetition() == required
	return column, nil
}

func (f *Footer) readType(n *node) (column *schema.Column, err error) {
	shape := &form{standard: true, plain: true}
	logical, _ := n.fields.union(elementLogical)
	wraps := len(n.children) == 1 && n.children[0].repetition() == repeated
	switch {
	case len(n.children) == 0:
		column, shape, err = readLeaf(n)
	case logical == logicalVariant:
		err = fault.Invalid.Errorf("it is a VARIANT, whose Parquet form differs from file to file; cast it to JSON")
	case wraps && (logical == logicalMap || n.converted() == convertedMap || n.children[0].converted() == convertedMapKeyValue):
		column, err = f.readMap(n.children[0], shape)
	case wraps && (logical == logicalList || n.converted() == convertedList):
		column, err = f.readList(n, shape)
	default:
		column = &schema.Column{Kind: schema.Struct}
		column.Children, err = f.readFields(n.children)
	}
	f.forms[column] = shape
	return column, err
}

func (f *Footer) readFields(nodes []*node) (columns []*schema.Column, err error) {
	columns = make([]*schema.Column, len(nodes))
	for i := 0; err == nil && i < len(nodes); i++ {
		columns[i], err = f.readField(nodes[i])
	}
	return columns, err
}

func (f *Footer) readMap(entries *node, shape *form) (*schema.Column, error) {
	if len(entries.children) != 2 {
		return nil, fault.Invalid.Errorf("it is a map without values, which DuckDB cannot read")
	}
	parts, err := f.readFields(entries.children)
	if err != nil {
		return nil, err
	}
	shape.plain = entries.name() == "key_value" && parts[0].Name == schema.KeyName && parts[1].Name == schema.ValueName
	return schema.MapOf(parts[0], parts[1]), nil
}

// readList follows the format's rules for the lists of older writers, which have one level fewer.
func (f *Footer) readList(n *node, shape *form) (element *schema.Column, err error) {
	inner := n.children[0]
	if len(inner.children) != 1 || inner.children[0].repetition() == repeated || inner.name() == "array" || inner.name() == n.name()+"_tuple" {
		shape.standard = false
		element, err = f.readType(inner)
	} else if element, err = f.readField(inner.children[0]); err == nil {
		shape.plain = inner.name() == "list" && element.Name == schema.ElementName
	}
	if err != nil {
		return nil, err
	}
	return schema.ListOf(element), nil
}

var (
	physicalKinds = map[int64]schema.Kind{
		typeBoolean: schema.Boolean, typeInt32: schema.Int32, typeInt64: schema.Int64, typeInt96: schema.Timestamp,
		typeFloat: schema.Float32, typeDouble: schema.Float64, typeBytes: schema.Blob, typeFixed: schema.Blob,
	}
	convertedKinds = map[int64]schema.Kind{
		convertedUTF8: schema.Varchar, convertedEnum: schema.Varchar, convertedJSON: schema.JSON, convertedInterval: schema.Interval,
		convertedDecimal: schema.Decimal, convertedDate: schema.Date, convertedTimeMillis: schema.Time, convertedTimeMicros: schema.Time,
		convertedTimestampMillis: schema.TimestampMS, convertedTimestampMicros: schema.Timestamp,
		convertedUint8: schema.Uint8, convertedUint16: schema.Uint16, convertedUint32: schema.Uint32, convertedUint64: schema.Uint64,
		convertedInt8: schema.Int8, convertedInt16: schema.Int16, convertedInt32: schema.Int32, convertedInt64: schema.Int64,
	}
	logicalKinds = map[int16]schema.Kind{
		logicalString: schema.Varchar, logicalEnum: schema.Varchar, logicalJSON: schema.JSON, logicalUUID: schema.UUID,
		logicalDecimal: schema.Decimal, logicalDate: schema.Date, logicalNull: schema.Null, logicalFloat16: schema.Float32,
		logicalGeometry: schema.Geometry, logicalGeography: schema.Geometry,
	}
	signedKinds   = map[int64]schema.Kind{8: schema.Int8, 16: schema.Int16, 32: schema.Int32, 64: schema.Int64}
	unsignedKinds = map[int64]schema.Kind{8: schema.Uint8, 16: schema.Uint16, 32: schema.Uint32, 64: schema.Uint64}
)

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
	return map[int16]schema.Kind{unitMillis: schema.TimestampMS, unitMicros: schema.Timestamp, unitNanos: schema.TimestampNS}[unit]
}

func readLeaf(n *node) (*schema.Column, *form, error) {
	shape := &form{node: n, leaf: n.firstLeaf, physical: n.fields.intOr(elementType, -1)}
	if shape.physical == typeFixed {
		shape.length = n.fields.intOr(elementLength, 0)
	}
	column := &schema.Column{Kind: physicalKinds[shape.physical]}
	if kind, ok := convertedKinds[n.converted()]; ok {
		column.Kind = kind
	}
	logical, details := n.fields.union(elementLogical)
	unit, _ := details.union(timeUnit)
	switch kind, ok := logicalKinds[logical]; {
	case ok:
		column.Kind = kind
	case logical == logicalInteger && details.bool(integerSigned):
		column.Kind = signedKinds[details.intOr(integerBits, 0)]
	case logical == logicalInteger:
		column.Kind = unsignedKinds[details.intOr(integerBits, 0)]
	case logical == logicalTime, logical == logicalTimestamp:
		column.Kind = temporalKind(logical, details.bool(timeIsUTC), unit)
	}
	switch column.Kind {
	case 0:
		return nil, nil, fault.Invalid.Errorf("it has no type that Parquet defines, or is a struct without fields")
	case schema.Geometry:
		column.Geo = nativeGeo(logical == logicalGeography, details.bytes(geometryCRS))
	case schema.Decimal:
		precision := details.intOr(decimalPrecision, n.fields.intOr(elementPrecision, 0))
		scale := details.intOr(decimalScale, n.fields.intOr(elementScale, 0))
		if precision < 1 || precision > 38 || scale < 0 || scale > precision {
			return nil, nil, fault.Invalid.Errorf("it is DECIMAL(%d,%d), and DuckDB reads only 1 to 38 digits exactly", precision, scale)
		}
		column.Precision, column.Scale = int32(precision), int32(scale)
	default:
	}
	shape.bareTimestamp = logical == 0 && (n.converted() == convertedTimestampMillis || n.converted() == convertedTimestampMicros)
	shape.perSecond = scalar.UnitsPerSecond(column)
	if unit == unitMillis {
		shape.perSecond = 1e3
	}

	wanted := leafElement(column, nil)
	wantedLogical, wantedDetails := wanted.union(elementLogical)
	wantedUnit, _ := wantedDetails.union(timeUnit)
	isTemporal := wantedLogical == logicalTime || wantedLogical == logicalTimestamp
	shape.standard = shape.holds(column) && (!isTemporal || logical == 0 || unit == wantedUnit) && column.Kind != schema.Null && column.Kind != schema.TimestampTZNS
	switch {
	case logical == 0:
		shape.plain = !isTemporal && (n.converted() == wanted.intOr(elementConverted, convertedNone) || n.converted() == convertedInt32 || n.converted() == convertedInt64)
	case logical == logicalInteger:
		shape.plain = true
	default:
		shape.plain = logical == wantedLogical && bytes.Equal(details.encode(), wantedDetails.encode())
	}
	return column, shape, nil
}
