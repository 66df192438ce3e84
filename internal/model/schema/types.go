// Package schema knows columns and their types: which are alike, and which can become which.
package schema

import (
	"github.com/rlfs/rlfs/internal/records"
)

// Column is a column, or a part of a nested one.
type Column = records.Column

// Kind is a type without its parameters.
type Kind = records.Kind

// The kinds, under shorter names.
const (
	Boolean       = records.Kind_KIND_BOOLEAN
	Int8          = records.Kind_KIND_INT8
	Int16         = records.Kind_KIND_INT16
	Int32         = records.Kind_KIND_INT32
	Int64         = records.Kind_KIND_INT64
	Uint8         = records.Kind_KIND_UINT8
	Uint16        = records.Kind_KIND_UINT16
	Uint32        = records.Kind_KIND_UINT32
	Uint64        = records.Kind_KIND_UINT64
	Float32       = records.Kind_KIND_FLOAT32
	Float64       = records.Kind_KIND_FLOAT64
	Decimal       = records.Kind_KIND_DECIMAL
	Date          = records.Kind_KIND_DATE
	Time          = records.Kind_KIND_TIME
	TimeNS        = records.Kind_KIND_TIME_NS
	TimeTZ        = records.Kind_KIND_TIMETZ
	TimestampS    = records.Kind_KIND_TIMESTAMP_S
	TimestampMS   = records.Kind_KIND_TIMESTAMP_MS
	Timestamp     = records.Kind_KIND_TIMESTAMP
	TimestampNS   = records.Kind_KIND_TIMESTAMP_NS
	TimestampTZ   = records.Kind_KIND_TIMESTAMPTZ
	Interval      = records.Kind_KIND_INTERVAL
	Varchar       = records.Kind_KIND_VARCHAR
	Blob          = records.Kind_KIND_BLOB
	JSON          = records.Kind_KIND_JSON
	UUID          = records.Kind_KIND_UUID
	Geometry      = records.Kind_KIND_GEOMETRY
	List          = records.Kind_KIND_LIST
	Struct        = records.Kind_KIND_STRUCT
	Map           = records.Kind_KIND_MAP
	TimestampTZNS = records.Kind_KIND_TIMESTAMPTZ_NS
	Null          = records.Kind_KIND_NULL
)

// Family groups the kinds whose values mean the same sort of thing.
type Family int

// The families. A kind that is in none of them is alone in Other.
const (
	Other Family = iota
	Integers
	Floats
	Decimals
	Dates
	Times
	Timestamps
	Instants // timestamps with a time zone
	Nested
)

type traits struct {
	family Family
	// sql is DuckDB's name, and lake DuckLake's. Both are understood, as are the aliases.
	sql, lake, aliases string
	// bits is a number's width, and digits the decimal digits of a second that a time keeps.
	bits, digits int
	unsigned     bool
}

var kinds = map[Kind]traits{
	Boolean:       {sql: "BOOLEAN", lake: "boolean", aliases: "bool logical"},
	Int8:          {family: Integers, sql: "TINYINT", lake: "int8", aliases: "int1", bits: 8},
	Int16:         {family: Integers, sql: "SMALLINT", lake: "int16", aliases: "int2 short", bits: 16},
	Int32:         {family: Integers, sql: "INTEGER", lake: "int32", aliases: "int int4 signed", bits: 32},
	Int64:         {family: Integers, sql: "BIGINT", lake: "int64", aliases: "long int8", bits: 64},
	Uint8:         {family: Integers, sql: "UTINYINT", lake: "uint8", bits: 8, unsigned: true},
	Uint16:        {family: Integers, sql: "USMALLINT", lake: "uint16", bits: 16, unsigned: true},
	Uint32:        {family: Integers, sql: "UINTEGER", lake: "uint32", bits: 32, unsigned: true},
	Uint64:        {family: Integers, sql: "UBIGINT", lake: "uint64", bits: 64, unsigned: true},
	Float32:       {family: Floats, sql: "FLOAT", lake: "float32", aliases: "real float4", bits: 32},
	Float64:       {family: Floats, sql: "DOUBLE", lake: "float64", aliases: "float8", bits: 64},
	Decimal:       {family: Decimals, sql: "DECIMAL", lake: "decimal", aliases: "numeric dec"},
	Date:          {family: Dates, sql: "DATE", lake: "date"},
	Time:          {family: Times, sql: "TIME", lake: "time", digits: 6},
	TimeNS:        {family: Times, sql: "TIME_NS", lake: "time_ns", digits: 9},
	TimeTZ:        {sql: "TIME WITH TIME ZONE", lake: "timetz", digits: 6},
	TimestampS:    {family: Timestamps, sql: "TIMESTAMP_S", lake: "timestamp_s"},
	TimestampMS:   {family: Timestamps, sql: "TIMESTAMP_MS", lake: "timestamp_ms", digits: 3},
	Timestamp:     {family: Timestamps, sql: "TIMESTAMP", lake: "timestamp", aliases: "datetime timestamp_us", digits: 6},
	TimestampNS:   {family: Timestamps, sql: "TIMESTAMP_NS", lake: "timestamp_ns", digits: 9},
	TimestampTZ:   {family: Instants, sql: "TIMESTAMP WITH TIME ZONE", lake: "timestamptz", digits: 6},
	TimestampTZNS: {family: Instants, sql: "TIMESTAMPTZ_NS", digits: 9},
	Interval:      {sql: "INTERVAL", lake: "interval"},
	Varchar:       {sql: "VARCHAR", lake: "varchar", aliases: "text string char bpchar nvarchar"},
	Blob:          {sql: "BLOB", lake: "blob", aliases: "bytea binary varbinary"},
	JSON:          {sql: "JSON", lake: "json"},
	UUID:          {sql: "UUID", lake: "uuid", aliases: "guid"},
	Geometry:      {sql: "GEOMETRY", lake: "geometry"},
	List:          {family: Nested, lake: "list"},
	Struct:        {family: Nested, sql: "STRUCT", lake: "struct", aliases: "row"},
	Map:           {family: Nested, sql: "MAP", lake: "map"},
	Null:          {sql: `"NULL"`},
}

// traitsOf is kinds as an array, since it is read for every value of every row.
var traitsOf = func() (all [Null + 1]traits) {
	for kind, t := range kinds {
		all[kind] = t
	}
	return all
}()

// of returns a kind's traits, which are all zero for a kind that this release does not know.
func of(kind Kind) *traits {
	if kind < 0 || kind > Null {
		kind = 0
	}
	return &traitsOf[kind]
}

// FamilyOf returns a column's family.
func FamilyOf(c *Column) Family { return of(c.Kind).family }

// IsNested reports whether a column is a list, a struct or a map.
func IsNested(c *Column) bool { return FamilyOf(c) == Nested }

// IsNumber reports whether a column holds integers, floats or decimals.
func IsNumber(c *Column) bool {
	return FamilyOf(c) == Integers || FamilyOf(c) == Floats || c.Kind == Decimal
}

// IsUnsigned reports whether a column holds unsigned integers.
func IsUnsigned(c *Column) bool { return of(c.Kind).unsigned }

// Bits is the width of an integer or a float.
func Bits(c *Column) int { return of(c.Kind).bits }

// IsOrdered reports whether a column's keys sort as its values do, so that it can have bounds.
func IsOrdered(c *Column) bool {
	return !IsNested(c) && c.Kind != Interval && c.Kind != Geometry && c.Kind != Null
}

// SameType reports whether two leaf columns have one type.
func SameType(a, b *Column) bool {
	return a.Kind == b.Kind && a.Precision == b.Precision && a.Scale == b.Scale && a.Geo == b.Geo
}

// DefaultGeo is the GeoParquet metadata of a geometry column that names no coordinate system.
const DefaultGeo = `{"encoding":"WKB"}`

func named(name string, c *Column) *Column {
	c.Name = name
	return c
}

// ListOf is the type of a list.
func ListOf(element *Column) *Column {
	return &Column{Kind: List, Children: []*Column{named(ElementName, element)}}
}

// MapOf is the type of a map.
func MapOf(key, value *Column) *Column {
	return &Column{Kind: Map, Children: []*Column{named(KeyName, key), named(ValueName, value)}}
}

// Digits is how many a time has after the point of its seconds.
func Digits(c *Column) int { return of(c.Kind).digits }
