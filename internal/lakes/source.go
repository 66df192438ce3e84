// Package lakes says what an import needs to know of another system's lake, whatever its format. Each
// format has a package below this one.
package lakes

import (
	"context"
	"fmt"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Source is another system's lake, as it stood when it was opened. The package lakestest checks its promises.
//
// An error of the kind fault.Invalid means that a table cannot be shown exactly, and so may be left out.
type Source interface {
	// Outline returns the lake's versions, and what has which name in each. It must pass Outline.Check.
	// Callers do not change it, so a source may return the same one every time.
	Outline() *Outline
	// Define returns a table's columns at a version that has the table. A column keeps its id through
	// renames. Define calls notice for what cannot be kept and does not affect the rows.
	Define(table, version int64, notice Notice) (*schema.Definition, error)
	// Pieces returns the rows that some tables have at any of some versions, in the order of their files.
	// A table's pieces at a version do not depend on which other tables and versions are asked for.
	Pieces(ctx context.Context, tables []int64, versions Versions, files Files) ([]*Piece, error)
	Close(ctx context.Context)
}

// Notice tells the user something, as Printf would. Only the first few notices with one format are shown,
// so each kind of notice needs a format of its own.
type Notice func(format string, args ...any)

// Outline is what a lake's metadata tells with no other file read.
type Outline struct {
	// Kind is what messages call the lake, such as "DuckLake".
	Kind string
	// Data is the folder that its files are expected in.
	Data store.Location
	// There is at least one version, and at least one mark.
	Versions Versions
	Marks    []Mark
	Schemas  []Schema
	Views    []View
	// Tables are by their ids, which are never negative.
	Tables map[int64]*Table
	// Notices tell of what the lake has, beside tables and views, that is not brought over.
	Notices []string
	// HasNoHistory is set if the lake is only ever as it is now. Its one version then has the time of the look.
	HasNoHistory bool
	// ColumnsMayReturn is set if a dropped column can come back, with the values that files still have.
	ColumnsMayReturn bool
}

// Check reports what an outline lacks that no import can do without. That is a fault in its Source's code.
func (o *Outline) Check() error {
	if len(o.Versions) == 0 {
		return fmt.Errorf("the %s's outline has no version", o.Kind)
	}
	for i := 1; i < len(o.Versions); i++ {
		if o.Versions[i].ID <= o.Versions[i-1].ID {
			return fmt.Errorf("the %s's outline has version %d after %d", o.Kind, o.Versions[i].ID, o.Versions[i-1].ID)
		}
	}

	if len(o.Marks) == 0 {
		return fmt.Errorf("the %s's outline has no mark", o.Kind)
	}
	for id, t := range o.Tables {
		if t == nil || len(t.Names) == 0 {
			return fmt.Errorf("the %s's outline has no name for table %d", o.Kind, id)
		}
	}
	return nil
}

// Mark is a text that a lake has during some versions, and that no other lake ever has.
type Mark struct {
	Life
	Text string
}

// Schema is a schema during some versions.
type Schema struct {
	Life
	Name string
}

// View is a view during some versions, in which nothing about it changes.
type View struct {
	Life
	Name        names.Table
	SQL         string
	ColumnNames []string
	Comment     string
}

// Table is a table through all its renames.
type Table struct {
	// Names are in the order of their lives. There is at least one.
	Names []TableName
	// Redefinitions are the versions at which its columns, partitioning or comments may have changed.
	Redefinitions []int64
	// Since is the first version at which the source tells of the table. Until then, a root keeps the table as it has it.
	Since int64
}

// TableName is a table's name during some versions.
type TableName struct {
	Life
	Name names.Table
}

// NameAt returns the table's name at a version, if it is there then.
func (t *Table) NameAt(version int64) (name names.Table, exists bool) {
	for _, candidate := range t.Names {
		if candidate.Has(version) {
			return candidate.Name, true
		}
	}
	return names.Table{}, false
}

// LastName returns the name that the table has now, or had when it was dropped.
func (t *Table) LastName() names.Table { return t.Names[len(t.Names)-1].Name }
