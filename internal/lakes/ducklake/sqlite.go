package ducklake

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// convertSQLite writes the catalog in a private copy of a SQLite file to a DuckDB file. SQLite may write to
// that copy, as it must to undo a commit that was under way.
func convertSQLite(ctx context.Context, e *engine.Engine, from, to string) error {
	address := url.URL{Scheme: "file", Path: from, RawQuery: "_pragma=trusted_schema(off)&_pragma=synchronous(off)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return errors.Join(engine.Available(), err)
	}
	defer db.Close()

	c := &foreignCatalog{tables: map[string][]foreignColumn{}, explain: explainSQLite}
	c.tx, err = db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return explainSQLite(err)
	}
	defer func() { _ = c.tx.Rollback() }() // it has only read

	if err := c.listSQLite(ctx); err != nil {
		return err
	}
	if c.tables[tablePrefix+"metadata"] == nil {
		return fault.Invalid.Errorf("it is a SQLite database, but not a DuckLake catalog: it has no table ducklake_metadata")
	}
	return c.convert(ctx, e, to)
}

// listSQLite finds the plain tables. Views and virtual tables, which have no pages, could run for ever.
func (c *foreignCatalog) listSQLite(ctx context.Context) error {
	const query = `SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.rootpage > 0 AND t.name GLOB 'ducklake_*' ORDER BY t.name, c.cid`
	var table, name, kind string
	return c.each(ctx, query, []any{&table, &name, &kind}, func() error {
		c.tables[table] = append(c.tables[table], foreignColumn{
			name:       name,
			value:      "+" + names.Identifier(name), // the driver would make a time of what a column's type calls one
			holdsBytes: kind == "" || strings.Contains(strings.ToUpper(kind), "BLOB"),
		})
		return nil
	})
}

// These are SQLite's result codes, less the high bits that refine them.
const (
	sqliteError   = 1
	sqliteCorrupt = 11
	sqliteNotADB  = 26
	sqliteMask    = 0xff
)

func explainSQLite(err error) error {
	var coded interface{ Code() int }
	if !errors.As(err, &coded) {
		return err
	}

	switch coded.Code() & sqliteMask {
	case sqliteError, sqliteCorrupt, sqliteNotADB:
		return fault.Invalid.Errorf("SQLite cannot read it: %w", err)
	default:
		return err
	}
}
