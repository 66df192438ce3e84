package fsnode

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/snapshots"
)

// pinned is the absolute path of a table's data at a point.
func (p place) pinned(point snapshots.Point, table names.Table) string {
	return path.Join(p.base, snapshotsName, point.Label(), names.Escape(table.Schema), names.Escape(table.Name), dataName)
}

// views is @views.sql.
func (p place) views(ctx context.Context) (kernel.Node, error) {
	point, err := p.point(ctx, current)
	if err != nil {
		return nil, err
	}
	modified, err := point.Time(ctx)
	return &kernel.Text{Live: p.isLive(), Version: point.Label(), ModTime: modified, Page: short(func(ctx context.Context) ([]byte, error) {
		tables, views, broken, err := point.Definitions(ctx)
		if err != nil {
			return nil, err
		}
		lines := []string{fmt.Sprintf("-- DuckDB views over snapshot %s. Use them with: duckdb -init @views.sql", point.Label())}
		schemas := map[string]bool{names.DefaultSchema: true}
		declare := func(name names.Table, query string, columnNames []string) {
			if !schemas[name.Schema] {
				schemas[name.Schema], lines = true, append(lines, "CREATE SCHEMA IF NOT EXISTS "+names.Identifier(name.Schema)+";")
			}
			lines = append(lines, names.CreateView(name, query, columnNames))
		}
		for _, table := range tables {
			declare(table, "SELECT * FROM read_parquet("+names.Literal(names.Glob(p.pinned(point, table))+"/*.parquet")+", hive_partitioning = false)", nil)
		}
		for _, view := range views {
			declare(view.Name, view.View.Query, view.View.ColumnNames)
		}
		for _, left := range broken { // one statement that fails would stop DuckDB
			lines = append(lines, fmt.Sprintf("-- Left out: %q: %q", left.Name.String(), left.Reason))
		}
		return []byte(strings.Join(lines, "\n") + "\n"), nil
	})}, err
}
