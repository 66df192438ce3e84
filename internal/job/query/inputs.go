// Package query finds the tables that a user's SQL names, and answers SQL straight from a lake.
package query

import (
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/engine/tableset"
	"github.com/rlfs/rlfs/snapshots"
)

// Inputs are what a query reads, all at one snapshot of each root.
type Inputs struct {
	Tables []Table
	// Views come after those that they read.
	Views []View
	// Snapshot is the label of the point, with each root's name if roots are named.
	Snapshot string
}

// Table is a table that a query reads.
type Table struct {
	Name Name
	*snapshots.Table
}

type (
	// Name is a table's or a view's in SQL.
	Name = tableset.Name
	// View is a view that a query reads.
	View = tableset.View
)

// DatabaseOf is the database in which SQL finds a lake's tables.
func DatabaseOf(roots *snapshots.Roots, lake *snapshots.Lake) string {
	if lake.IsUnion() || !roots.Named() {
		return engine.DefaultDatabase
	}
	return lake.Roots()[0].Name
}

// set describes the inputs to the engine.
func (in *Inputs) set() *tableset.Set {
	set := &tableset.Set{Views: in.Views}
	for _, table := range in.Tables {
		set.Tables = append(set.Tables, tableset.Table{Name: table.Name, Columns: table.Columns(), Feed: table.toFeed})
	}
	return set
}
