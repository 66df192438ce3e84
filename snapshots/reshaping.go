package snapshots

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots/internal/shape"
)

// tableColumns names the columns that a table was given at a snapshot.
type tableColumns struct {
	data  *TableData
	since int64
}

func (r *Root) columnsOf(state *catalog.Table) tableColumns {
	return tableColumns{data: r.tableData(state.ID), since: state.ColumnsChanged}
}

func (t tableColumns) load(ctx context.Context) ([]*Column, error) {
	definition, err := t.data.root.Definition(ctx, t.data.table, t.since)
	if err != nil {
		return nil, err
	}
	return definition.Columns, nil
}

// matching says how other columns are matched with these.
func (t tableColumns) matching(other tableColumns) shape.Matching {
	if t.data == other.data {
		return shape.ByID
	}
	return shape.ByName
}

// showsAlike is shape.ShowsRowsAlike with these as the wanted columns.
func (t tableColumns) showsAlike(ctx context.Context, before, after tableColumns) (bool, error) {
	wanted, err := t.load(ctx)
	if err != nil {
		return false, err
	}
	was, err := before.load(ctx)
	if err != nil {
		return false, err
	}
	is, err := after.load(ctx)
	if err != nil {
		return false, err
	}
	return shape.ShowsRowsAlike(was, is, wanted, t.matching(before)), nil
}

// Reshaping says how to give a stored file the columns of a feed. Two that are equal do the same.
type Reshaping struct {
	from, to tableColumns
	// OmitMisfits leaves out the rows with a value that the feed's type cannot hold. Otherwise such a row is an error.
	OmitMisfits bool
	// isOneTable is set if the columns' ids mean the same on both sides, although those may lie in two mirrors.
	isOneTable bool
}

// Columns returns the file's columns and the feed's. A column of the file has the id of the feed's
// column that it fills, or else a negative one. The caller must not change them.
func (r Reshaping) Columns(ctx context.Context) (from, to []*Column, err error) {
	from, err = r.from.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	to, err = r.to.load(ctx)
	if err != nil {
		return nil, nil, err
	}

	if r.isOneTable {
		return shape.Label(from, to, shape.ByID), to, nil
	}
	return shape.Label(from, to, r.to.matching(r.from)), to, nil
}

// feedForm is how the files that have some columns are shown. The zero one shows them as they are.
type feedForm struct {
	reshaping *Reshaping
	// fingerprint changes a file's name, since no name may stand for two contents.
	fingerprint uint64
}

func formOf(ctx context.Context, reshaping Reshaping) (feedForm, error) {
	from, to, err := reshaping.Columns(ctx)
	if err != nil {
		return feedForm{}, err
	}
	if schema.SameColumns(from, to) {
		return feedForm{}, nil
	}
	if shape.AlwaysFit(from, to) { // then both sides of the feed share one form
		reshaping.OmitMisfits = false
	}
	return feedForm{reshaping: &reshaping, fingerprint: shape.Fingerprint(from, to, reshaping.OmitMisfits)}, nil
}
