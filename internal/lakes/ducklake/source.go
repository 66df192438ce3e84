package ducklake

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Source is a DuckLake as a lakes.Source.
type Source struct {
	*contents
	// versions are those that were opened.
	versions lakes.Versions
	access   lakes.Access
	closed   sync.Once
}

// contents is a copy of a catalog, with what has been read of it. It does not change once it is shared.
type contents struct {
	*metadata
	catalog *catalogCopy
	// home is the folder at which relative paths start, and data where the lake's files are.
	home string
	data store.Location
}

// Close lets go of the catalog's copy.
func (s *Source) Close(ctx context.Context) {
	s.closed.Do(func() { s.catalog.release(ctx) })
}

// Outline returns the snapshots that were opened, and what has which name in each.
func (s *Source) Outline() *lakes.Outline { return s.outline(s.versions) }

// outline leaves out what happened after the last of some versions.
func (c *contents) outline(versions lakes.Versions) *lakes.Outline {
	newest := versions.Newest()
	outline := &lakes.Outline{Kind: "DuckLake", Data: c.data, Versions: versions, Tables: map[int64]*lakes.Table{}}
	for _, row := range c.schemas {
		if row.Begin > newest {
			continue
		}
		outline.Schemas = append(outline.Schemas, lakes.Schema{Life: asOf(row.Life, newest), Name: row.name})
		outline.Marks = append(outline.Marks, lakes.Mark{Life: asOf(row.Life, newest), Text: row.uuid})
	}

	for _, row := range c.views {
		for _, view := range c.outlineView(row) {
			view.Life = asOf(view.Life, newest)
			if view.Begin <= newest {
				outline.Views = append(outline.Views, view)
			}
		}
	}

	for id, t := range c.tables {
		table := c.outlineTable(t, newest)
		if len(table.Names) > 0 { // else it is yet to come, or has gone with its snapshots
			outline.Tables[id] = table
		}
	}

	if c.macros > 0 {
		outline.Notices = append(outline.Notices, fmt.Sprintf("the DuckLake's %d macros are not imported", c.macros))
	}
	return outline
}

// asOf returns a life as it was known at a snapshot.
func asOf(life lakes.Life, snapshot int64) lakes.Life {
	if life.End > snapshot {
		life.End = lakes.Open
	}
	return life
}

// fullName leaves the schema empty if that is not in the catalog.
func (m *metadata) fullName(schemaID int64, name string) names.Table {
	holder := m.schema(schemaID)
	if holder == nil {
		return names.Table{Name: name}
	}
	return names.Table{Schema: holder.name, Name: name}
}

// outlineView divides a view's life wherever its comment changes.
func (m *metadata) outlineView(row viewRow) (views []lakes.View) {
	bounds := []int64{row.Begin, row.End}
	for _, comment := range m.comments[row.id] {
		bounds = append(bounds, comment.Begin, comment.End)
	}
	slices.Sort(bounds)
	bounds = slices.Compact(bounds)

	for i, begin := range bounds {
		if !row.Has(begin) {
			continue
		}
		views = append(views, lakes.View{
			Life:        lakes.Life{Begin: begin, End: bounds[i+1]},
			Name:        m.fullName(row.schema, row.name),
			SQL:         row.sql,
			ColumnNames: row.columnNames,
			Comment:     commentAt(m.comments[row.id], 0, begin),
		})
	}
	return views
}

func (m *metadata) outlineTable(t *tableRows, newest int64) *lakes.Table {
	table := &lakes.Table{}
	for _, row := range t.names {
		if row.Begin <= newest {
			table.Names = append(table.Names, lakes.TableName{Life: asOf(row.Life, newest), Name: m.fullName(row.schema, row.name)})
		}
	}

	var bounds []int64
	for _, column := range t.columns {
		bounds = append(bounds, column.Begin, column.End)
	}
	for _, comment := range slices.Concat(t.columnComments, m.comments[t.id]) {
		bounds = append(bounds, comment.Begin, comment.End)
	}
	for _, partitioning := range t.partitionings {
		bounds = append(bounds, partitioning.Begin, partitioning.End)
	}
	bounds = slices.DeleteFunc(bounds, func(bound int64) bool { return bound > newest && bound != lakes.Open })
	slices.Sort(bounds)
	table.Redefinitions = slices.Compact(bounds)
	return table
}
