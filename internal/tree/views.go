package tree

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// pinnedData is where a front's readers find a table's data/ at a point.
func (p place) pinnedData(base vfs.Base, point snapshots.Point, table names.Table) string {
	return base.Locate(path.Join(p.lakePath, snapshotsName, point.Label(), names.Escape(table.Schema), names.Escape(table.Name), dataName))
}

// lastingData is pinnedData, or the table's folder under @version if only that means the same in every mount.
func (p tablePlace) lastingData(base vfs.Base, table *snapshots.Table) string {
	label, isOnlyName := table.Label()
	if label == "" || !isOnlyName {
		return p.pinnedData(base, table.Point, table.Name())
	}
	return base.Locate(path.Join(p.lakePath, names.Escape(p.name.Schema), names.Escape(p.name.Name), versionsName, names.Escape(label), dataName))
}

// views is @views.sql.
func (p place) views(ctx context.Context) (vfs.Node, error) {
	point, err := p.point(ctx, current)
	if err != nil {
		return nil, err
	}
	modified, err := point.Time(ctx)
	if err != nil {
		return nil, err
	}
	version, err := pointVersion(ctx, point)
	if err != nil {
		return nil, err
	}

	if unreadable := p.lake.Unreadable(); len(unreadable) > 0 { // which it leaves out
		version.Content += fmt.Sprint(slices.Sorted(maps.Keys(unreadable)))
	}
	page := func(ctx context.Context, base vfs.Base, _ int) ([]byte, bool, error) {
		script, err := p.viewsScript(ctx, base, point)
		return script, false, err
	}
	return &vfs.Text{Live: p.mayChange(), Version: version, ModTime: modified, Page: page}, nil
}

func (p place) viewsScript(ctx context.Context, base vfs.Base, point snapshots.Point) ([]byte, error) {
	tables, views, broken, err := point.Definitions(ctx)
	if err != nil {
		return nil, err
	}

	var script bytes.Buffer
	fmt.Fprintf(&script, "-- DuckDB views over snapshot %s. Use them with: duckdb -init @views.sql\n", point.Label())
	declared := map[string]bool{names.DefaultSchema: true}
	declare := func(name names.Table, query string, columnNames []string) {
		if !declared[name.Schema] {
			declared[name.Schema] = true
			script.WriteString(names.CreateSchema(name.Schema))
		}
		script.WriteString(names.CreateView(name, query, columnNames) + "\n")
	}

	for _, table := range tables {
		files := names.Glob(p.pinnedData(base, point, table)) + "/*.parquet"
		declare(table, "SELECT * FROM read_parquet("+names.Literal(files)+", hive_partitioning = false)", nil)
	}
	for _, view := range views {
		declare(view.Name, view.View.Query, view.View.ColumnNames)
	}
	for _, left := range broken { // one statement that fails would stop DuckDB
		fmt.Fprintf(&script, "-- Left out: %q: %q\n", left.Name.String(), left.Reason)
	}
	return script.Bytes(), nil
}
