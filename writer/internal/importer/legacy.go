package importer

import (
	"slices"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// mappingsOf returns what says which of a file's columns is which, or nil if their field ids do.
func (im *importer) mappingsOf(o *origin, parsed *footer.Footer) ([]*ducklake.Mapping, error) {
	if o.data.Mapping != nil {
		mappings := im.Mappings[*o.data.Mapping]
		if mappings == nil {
			return nil, fault.Invalid.Errorf("its name mapping, %d, is not in the catalog", *o.data.Mapping)
		}
		return mappings, nil
	}

	lacksID := func(c *schema.Column) bool {
		_, has := parsed.FieldID(c)
		return !has
	}
	if !slices.ContainsFunc(parsed.Columns, lacksID) {
		return nil, nil
	}

	// DuckLake takes the columns of such a file by position. It counts the table's present columns, which
	// shifts the values once one has been dropped, so we count those that the table had when it took the file.
	then, err := im.Definition(o.table, o.Begin, func(string) {})
	if err != nil {
		return nil, err
	}
	im.Job.Notice("table %s has files with neither field ids nor a name mapping, whose columns are taken by position", im.lastName(o.table.ID))
	mappings := mappingsByName(then.Columns[:min(len(then.Columns), len(parsed.Columns))])
	for i, mapping := range mappings {
		mapping.Source = parsed.Columns[i].Name
	}
	return mappings, nil
}

func mappingsByName(columns []*schema.Column) (mappings []*ducklake.Mapping) {
	for _, c := range columns {
		mappings = append(mappings, &ducklake.Mapping{Source: c.Name, Target: c.Id, Children: mappingsByName(c.Children)})
	}
	return mappings
}
