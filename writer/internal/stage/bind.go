package stage

import (
	"slices"

	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// bind gives a file's columns the ids of the table's that have their names, and refuses those that cannot become them.
//
// An import binds with lakes.Reading.Bind instead, since it must decide the other way at almost every step. There,
// a lake vouches for the file: ids say which column is which, an unknown one has been dropped, and the table's type
// is the true one. Here, an unknown column is the user's mistake, and the file's own metadata says what its values
// mean. The two share the rule for which types fit, schema.Converts, and the reshaping that follows.
func (r *reading) bind(file, table []*schema.Column, parent schema.Path) error {
	byName := make(map[string]*schema.Column, len(table))
	for _, c := range table {
		byName[names.Fold(c.Name)] = c
	}

	for _, from := range file {
		path := append(slices.Clip(parent), from)
		to := byName[names.Fold(from.Name)]
		if to == nil {
			return r.extraColumn(path, table)
		}
		if err := r.bindColumn(path, to); err != nil {
			return err
		}
	}
	return nil
}

// extraColumn is the error for one of the file's columns that the table lacks.
func (r *reading) extraColumn(path schema.Path, table []*schema.Column) error {
	name := path.Column().Name
	if len(path) == 1 && r.meant.IsIndex(name) {
		return r.extraIndex(name, table)
	}
	return rows.ExtraColumn(path.String(), table)
}

func (r *reading) bindColumn(path schema.Path, to *schema.Column) error {
	from := path.Column()
	from.Id = to.Id
	if err := r.interpret(path, to); err != nil {
		return err
	}
	r.noteHiveZone(path, to)

	areGeometries := from.Kind == schema.Geometry && to.Kind == schema.Geometry
	switch {
	case areGeometries && from.Geo != to.Geo:
		return fault.Invalid.Errorf("column %s has other coordinates (%s) than the table's (%s); reproject it",
			path, names.Abbreviate(from.Geo), names.Abbreviate(to.Geo))

	case schema.IsNested(from) && from.Kind == to.Kind:
		return r.bind(from.Children, to.Children, path)

	case to.Kind == schema.TimestampTZ && r.meant.IsInstant(r.parsed, from):
		if from.Kind == schema.Timestamp && !r.parsed.IsInt96(from) { // its chunks can stay
			r.parsed.AsInstants(from)
		}
		return nil

	case r.in.IsQueryResult && from.Kind == schema.Blob && to.Kind == schema.Geometry:
		r.parsed.Relabel(from, to)
		return nil

	case schema.Converts(from, to):
		return nil

	case r.meant.IsPlaceholder(r.parsed, path):
		r.parsed.Recast(from, &schema.Column{Kind: schema.Null})
		return nil
	}
	return fault.Invalid.Errorf("column %s is %s in the file but %s in the table; cast it, or use another table",
		path, schema.TypeSQL(from), schema.TypeSQL(to))
}
