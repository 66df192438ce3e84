package lakes

import (
	"fmt"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Fill returns the text of the value, or nil for NULL, of a table's column that the file lacks.
func (r Reading) Fill(c *schema.Column) *string {
	if value, isConstant := r.Constants[c.Id]; isConstant {
		return value
	}
	return c.InitialDefault
}

// Bind gives a file's columns the ids of a table's, and refuses any whose values the table cannot hold.
// Columns that the table lacks are left without an id.
//
// It takes the lake's word for what the file holds. A file that a user appends has no such backing, so the
// writer binds that by stricter rules of its own, in the package stage.
func (r Reading) Bind(parsed *footer.Footer, table []*schema.Column) error {
	b := binder{parsed: parsed, byName: r.Mappings != nil, ignoresZones: r.IgnoresZones}
	return b.bindAll(parsed.Columns, table, r.Mappings)
}

type binder struct {
	parsed       *footer.Footer
	byName       bool
	ignoresZones bool
}

func (b binder) bindAll(file, table []*schema.Column, mappings []*Mapping) error {
	for _, from := range file {
		mapping := b.identify(from, mappings)
		if mapping == nil {
			continue
		}
		to := footer.Counterpart(table, &schema.Column{Id: mapping.ID})
		if to == nil {
			continue
		}
		if err := b.bind(from, to, mapping.Children); err != nil {
			return fmt.Errorf("column %s: %w", from.Name, err)
		}
	}
	return nil
}

// identify returns which of the table's columns one of the file's is, or nil.
func (b binder) identify(from *schema.Column, mappings []*Mapping) *Mapping {
	if !b.byName {
		id, has := b.parsed.FieldID(from)
		if !has {
			return nil
		}
		return &Mapping{ID: id}
	}

	folded := names.Fold(from.Name)
	for _, m := range mappings {
		if names.Fold(m.Name) == folded {
			return m
		}
	}
	return nil
}

func (b binder) bind(from, to *schema.Column, mappings []*Mapping) error {
	from.Id = to.Id
	if from.Kind == schema.Struct && to.Kind == schema.Struct {
		return b.bindAll(from.Children, to.Children, mappings)
	}
	if schema.IsNested(from) && from.Kind == to.Kind {
		return b.bindParts(from, to, mappings)
	}

	// Parquet's types cannot say these, so the bytes are right as they are.
	holdsBytes := from.Kind == schema.Geometry || from.Kind == schema.Blob
	isGeometry := to.Kind == schema.Geometry && holdsBytes
	isWholeSeconds := to.Kind == schema.TimestampS && from.Kind == schema.Timestamp && !b.byName
	if isGeometry || isWholeSeconds {
		b.parsed.Relabel(from, to)
		return nil
	}

	if b.ignoresZones && isMoment(from) && isMoment(to) {
		chunksCanStay := from.Kind == schema.Timestamp && to.Kind == schema.TimestampTZ && !b.parsed.IsInt96(from)
		if chunksCanStay {
			b.parsed.AsInstants(from)
		}
		return nil
	}

	b.parsed.AsBytesOf(from, to)
	isLegacyInstant := b.parsed.IsInt96(from) && to.Kind == schema.TimestampTZ
	if !schema.Converts(from, to) && !isLegacyInstant {
		return fault.Invalid.Errorf("it is %s in the file, but %s in the table", schema.TypeSQL(from), schema.TypeSQL(to))
	}
	return nil
}

func isMoment(c *schema.Column) bool {
	return schema.FamilyOf(c) == schema.Timestamps || schema.FamilyOf(c) == schema.Instants
}

// bindParts binds a list's element, or a map's key and value, which go by position.
func (b binder) bindParts(from, to *schema.Column, mappings []*Mapping) error {
	for i, part := range to.Children {
		var below []*Mapping
		for _, m := range mappings {
			if m.ID == part.Id {
				below = m.Children
			}
		}
		if err := b.bind(from.Children[i], part, below); err != nil {
			return err
		}
	}
	return nil
}
