package delta

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

var plainTypes = map[string]schema.Kind{
	"boolean":       schema.Boolean,
	"byte":          schema.Int8,
	"short":         schema.Int16,
	"integer":       schema.Int32,
	"long":          schema.Int64,
	"float":         schema.Float32,
	"double":        schema.Float64,
	"string":        schema.Varchar,
	"binary":        schema.Blob,
	"date":          schema.Date,
	"timestamp":     schema.TimestampTZ,
	"timestamp_ntz": schema.Timestamp,
	"void":          schema.Int32, // as in DuckDB; it is NULL in every row
}

var (
	decimalType = regexp.MustCompile(`^decimal\(\s*(\d{1,2})\s*,\s*(\d{1,2})\s*\)$`)
	textType    = regexp.MustCompile(`^(var)?char\(\d+\)$`)
	monthsType  = regexp.MustCompile(`^interval (year|month|year to month)$`)
	microsType  = regexp.MustCompile(`^interval (day|hour|minute|second)( to (hour|minute|second))?$`)
)

func parsePrimitive(name string) (*schema.Column, error) {
	if kind, isPlain := plainTypes[name]; isPlain {
		return &schema.Column{Kind: kind}, nil
	}
	if match := decimalType.FindStringSubmatch(name); match != nil {
		precision, _ := strconv.Atoi(match[1]) // two digits always fit
		scale, _ := strconv.Atoi(match[2])
		return &schema.Column{Kind: schema.Decimal, Precision: int32(precision), Scale: int32(scale)}, nil
	}

	switch {
	case name == "decimal":
		return &schema.Column{Kind: schema.Decimal, Precision: 10}, nil
	case textType.MatchString(name):
		return &schema.Column{Kind: schema.Varchar}, nil
	case monthsType.MatchString(name):
		return &schema.Column{Kind: schema.Int32, Comment: schema.Months.Comment()}, nil
	case microsType.MatchString(name):
		return &schema.Column{Kind: schema.Int64, Comment: schema.Microseconds.Comment()}, nil
	case name == "variant":
		return nil, errors.New("its type, VARIANT, cannot be shown as plain Parquet")
	}
	return nil, fmt.Errorf("its type, %s, is not one that this rlfs knows", names.Abbreviate(name))
}

// checkTypeChanges refuses a column whose type has been changed in a way that does not keep every value.
func checkTypeChanges(noted any) error {
	changes, _ := noted.([]any)
	for _, item := range changes {
		change, _ := item.(object)
		from, _ := change["fromType"].(string)
		to, _ := change["toType"].(string)
		if !widens(from, to) {
			return fmt.Errorf("its type was changed from %q to %q, which is not a widening that this rlfs knows", from, to)
		}
	}
	return nil
}

func widens(from, to string) bool {
	gainsClock := from == "date" && to == "timestamp_ntz"
	if gainsClock || from == "void" {
		return true
	}

	narrow, err := parsePrimitive(from)
	if err != nil {
		return false
	}
	wide, err := parsePrimitive(to)
	if err != nil {
		return false
	}
	return schema.Widens(narrow, wide)
}
