package iceberg

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// tableSchema is one of a table's schemas. It is converted only when a version needs it,
// so a type that rlfs cannot hold fails only the versions that have it.
type tableSchema struct {
	ID     int64          `json:"schema-id"`
	Fields jsontext.Value `json:"fields"`

	digestOnce sync.Once
	digestText string
}

type field struct {
	ID             int32          `json:"id"`
	Name           string         `json:"name"`
	Required       bool           `json:"required"`
	Type           jsontext.Value `json:"type"`
	Doc            string         `json:"doc"`
	InitialDefault jsontext.Value `json:"initial-default"`
	WriteDefault   jsontext.Value `json:"write-default"`
}

type nestedType struct {
	Type      string         `json:"type"`
	Fields    []field        `json:"fields"`
	ElementID int32          `json:"element-id"`
	Element   jsontext.Value `json:"element"`
	KeyID     int32          `json:"key-id"`
	Key       jsontext.Value `json:"key"`
	ValueID   int32          `json:"value-id"`
	Value     jsontext.Value `json:"value"`
}

// quietly is a notice that goes nowhere.
func quietly(string, ...any) {}

// columns returns new ones at each call.
func (s *tableSchema) columns(notice lakes.Notice) ([]*schema.Column, error) {
	fields, err := s.fields()
	if err != nil {
		return nil, err
	}
	columns, err := newConverter(notice).columns(fields, 0)
	if err != nil {
		return nil, err
	}
	return columns, schema.Check(columns)
}

func (s *tableSchema) fields() (fields []field, err error) {
	if err := json.Unmarshal(s.Fields, &fields); err != nil {
		return nil, fault.Invalid.Errorf("Iceberg's schema %d is damaged: %s", s.ID, err.Error())
	}
	return fields, nil
}

// digest is the same for the same columns, whichever writer has spelled them.
func (s *tableSchema) digest() string {
	if s == nil {
		return ""
	}

	s.digestOnce.Do(func() {
		columns, err := s.columns(quietly)
		if err != nil {
			s.digestText = digest(s.Fields)
			return
		}

		var parts []any
		for path := range schema.All(columns) {
			c := path.Column()
			parts = append(parts, len(path), c.Id, c.Name, int(c.Kind), c.Precision, c.Scale, c.Geo, c.NotNull, c.InitialDefault != nil, c.GetInitialDefault())
		}
		s.digestText = digestOf(parts...)
	})
	return s.digestText
}

// converter turns the fields of one schema into columns.
type converter struct {
	notice lakes.Notice
	taken  map[int32]bool
}

func newConverter(notice lakes.Notice) converter {
	return converter{notice: notice, taken: map[int32]bool{}}
}

func (c converter) columns(fields []field, depth int) (columns []*schema.Column, err error) {
	for _, f := range fields {
		column, err := c.column(f, depth)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", f.Name, err)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (c converter) column(f field, depth int) (*schema.Column, error) {
	if f.ID < 1 || c.taken[f.ID] {
		return nil, fault.Invalid.Errorf("its id, %d, is taken or is not positive", f.ID)
	}
	c.taken[f.ID] = true

	column, err := c.typeOf(f.Type, depth)
	if err != nil {
		return nil, err
	}
	column.Id = int64(f.ID)
	column.Name = f.Name
	column.Comment = f.Doc
	column.NotNull = f.Required && depth == 0

	column.InitialDefault, err = defaultText(column, f.InitialDefault)
	if err != nil {
		return nil, fault.Invalid.Errorf("its initial default cannot be shown: %w", err)
	}
	column.Default, err = defaultText(column, f.WriteDefault)
	if err != nil { // it is no part of any row
		c.notice("the default of column %s is left out: %v", f.Name, err)
	}
	return column, nil
}

func (c converter) typeOf(spelled jsontext.Value, depth int) (*schema.Column, error) {
	if depth > schema.MaxDepth {
		return nil, fault.Invalid.Errorf("it is nested deeper than the limit of %d", schema.MaxDepth)
	}

	var name string
	if json.Unmarshal(spelled, &name) == nil {
		return primitive(name)
	}
	var nested nestedType
	if err := json.Unmarshal(spelled, &nested); err != nil {
		return nil, fault.Invalid.Errorf("its type is damaged: %s", err.Error())
	}

	column := &schema.Column{}
	var parts []field
	switch nested.Type {
	case "struct":
		column.Kind = schema.Struct
		parts = nested.Fields
	case "list":
		column.Kind = schema.List
		parts = []field{{ID: nested.ElementID, Name: schema.ElementName, Type: nested.Element}}
	case "map":
		column.Kind = schema.Map
		parts = []field{{ID: nested.KeyID, Name: schema.KeyName, Type: nested.Key}, {ID: nested.ValueID, Name: schema.ValueName, Type: nested.Value}}
	default:
		return nil, cannotHold(nested.Type)
	}

	children, err := c.columns(parts, depth+1)
	column.Children = children
	return column, err
}

var plainKinds = map[string]schema.Kind{
	"boolean":        schema.Boolean,
	"int":            schema.Int32,
	"long":           schema.Int64,
	"float":          schema.Float32,
	"double":         schema.Float64,
	"date":           schema.Date,
	"time":           schema.Time,
	"timestamp":      schema.Timestamp,
	"timestamptz":    schema.TimestampTZ,
	"timestamp_ns":   schema.TimestampNS,
	"timestamptz_ns": schema.TimestampTZ, // a file fails if a value would be rounded
	"string":         schema.Varchar,
	"uuid":           schema.UUID,
	"binary":         schema.Blob,
	"unknown":        schema.Int32, // it has only NULL, which DuckDB shows so too
}

var (
	decimalType = regexp.MustCompile(`(?i)^decimal\s*\(\s*(\d{1,2})\s*,\s*(\d{1,2})\s*\)$`)
	fixedType   = regexp.MustCompile(`(?i)^fixed\s*\[\s*\d+\s*\]$`)
	shapeType   = regexp.MustCompile(`(?i)^(geometry|geography)\s*(?:\(\s*([^,]*?)\s*(?:,\s*spherical\s*)?\))?$`)
)

func primitive(name string) (*schema.Column, error) {
	if kind, isPlain := plainKinds[strings.ToLower(name)]; isPlain {
		return &schema.Column{Kind: kind}, nil
	}
	if fixedType.MatchString(name) {
		return &schema.Column{Kind: schema.Blob}, nil
	}

	if match := decimalType.FindStringSubmatch(name); match != nil {
		precision, _ := strconv.Atoi(match[1]) // both are digits
		scale, _ := strconv.Atoi(match[2])
		return &schema.Column{Kind: schema.Decimal, Precision: int32(precision), Scale: int32(scale)}, nil
	}
	if match := shapeType.FindStringSubmatch(name); match != nil {
		return geometry(strings.EqualFold(match[1], "geography"), strings.Trim(match[2], `'"`))
	}
	return nil, cannotHold(name)
}

// geometry gives a column its GeoParquet metadata.
func geometry(isSpherical bool, crs string) (*schema.Column, error) {
	about := map[string]string{"encoding": "WKB"}
	if isSpherical {
		about["edges"] = "spherical"
	}
	if crs != "" && crs != "OGC:CRS84" {
		about["crs"] = crs
	}

	geo, err := json.Marshal(about, json.Deterministic(true))
	return &schema.Column{Kind: schema.Geometry, Geo: string(geo)}, err
}

func cannotHold(name string) error {
	return fault.Invalid.Errorf("its type, %s, cannot be shown as plain Parquet", strings.ToUpper(names.Abbreviate(name)))
}
