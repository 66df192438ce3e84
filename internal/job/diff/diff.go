// Package diff works out the net change of a table between two snapshots: its columns, and then its rows.
package diff

import (
	"context"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
)

// Request says what to compare.
type Request struct {
	Table names.Table
	// From and To name snapshots, as a user does. Either may be the later.
	From, To string
	// Key, if given, has the columns by which a deleted row and an inserted one are one row that was updated.
	Key []string
	// Limit is the most rows of each kind that the Diff will give.
	Limit    int64
	Memory   int64
	Progress func(step string, done, total int64)
}

// Summary is all of a diff but its rows. Fields are only ever added.
type Summary struct {
	Table string `json:"table"`
	// From and To are snapshots' numbers, or a source's own versions.
	From    string         `json:"from"`
	To      string         `json:"to"`
	Key     []string       `json:"key"`
	Columns []ColumnChange `json:"columns"`

	Inserted int64 `json:"rows_inserted"`
	Deleted  int64 `json:"rows_deleted"`
	Updated  int64 `json:"rows_updated"`
	// ChangedValues has the columns in which some of the updated rows differ.
	ChangedValues []ValueCount `json:"changed_values"`
	// Misfits counts the deleted rows that cannot be shown, since a type at To cannot hold one of their values.
	Misfits int64 `json:"rows_that_do_not_fit"`
	// RepeatedKeys counts the keys whose rows could not be paired, since more than one was inserted or deleted.
	RepeatedKeys int64 `json:"repeated_keys"`
}

// ValueCount is how many rows differ in a column.
type ValueCount struct {
	Column string `json:"column"`
	Rows   int64  `json:"rows"`
}

// Diff is a result. Its rows are in the columns at To, in which the rows at From are shown as the change feed would.
type Diff struct {
	Summary
	// Shown are those columns, and KeyAt has the positions of the key's.
	Shown []*schema.Column
	KeyAt []int
	Limit int64
	// IsGone is set if there is no table at To. Shown are then the columns at From.
	IsGone bool

	rows *comparison
}

// Run compares, and hands the result to report, which may read its rows.
func Run(ctx context.Context, lake *snapshots.Lake, request Request, report func(*Diff) error) error {
	if err := engine.Available(); err != nil {
		return err
	}
	from, to, err := findEnds(ctx, lake, request)
	if err != nil {
		return err
	}
	difference, err := snapshots.Differ(ctx, from.table, to.table)
	if err != nil {
		return err
	}

	d := &Diff{Shown: difference.Columns, Limit: request.Limit, IsGone: to.table == nil}
	d.Summary = Summary{Table: request.Table.String(), From: from.label, To: to.label}
	d.Columns = columnChanges(difference.Before, to.columns())
	if err := d.findKey(request.Key); err != nil {
		return err
	}

	dir, err := scratch.New("")
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Hide(d.compareRows(ctx, difference, dir, request, report))
}

func (d *Diff) findKey(key []string) error {
	for _, name := range key {
		at := schema.Index(d.Shown, name)
		if at < 0 {
			return fault.NotFound.Errorf("‹key›: there is no column %s at %s; there are %s", names.Join(name), d.To, schema.NameList(d.Shown))
		}
		d.KeyAt = append(d.KeyAt, at)
		d.Key = append(d.Key, d.Shown[at].Name)
	}
	return nil
}

func (d *Diff) compareRows(ctx context.Context, difference *snapshots.Difference, dir *scratch.Dir, request Request, report func(*Diff) error) error {
	copies, err := fetch(ctx, difference, dir, request)
	if err != nil {
		return err
	}

	db := engine.New(engine.Options{Dirs: []string{dir.Path}, Memory: request.Memory, MemorySetting: "‹memory›"})
	defer db.Close()
	return db.With(ctx, func(s *engine.Session) error {
		d.rows = newComparison(s, d.Shown, copies)
		if err := d.rows.run(d.KeyAt, &d.Summary); err != nil {
			return err
		}
		d.Misfits = copies.misfits
		d.Deleted += copies.misfits
		return report(d)
	})
}
