package ducklake

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// postgresKeeper is a catalog in PostgreSQL. It keeps one connection, on which it only reads.
type postgresKeeper struct {
	access lakes.Access
	server *server
	// schema holds the catalog. Once it has been found, it stays, so that a mount never turns to another lake.
	schema string
}

func newPostgresKeeper(access lakes.Access, text string) (keeper, error) {
	parsed, err := parseDSN(text)
	if err != nil {
		return nil, err
	}
	db, err := openPostgres(parsed.text)
	if err != nil {
		return nil, err
	}
	return &postgresKeeper{access: access, server: &server{dsn: parsed.text, db: db}, schema: parsed.schema}, nil
}

// versionSQL shows a commit, a replaced lake, a new data path and an expiry, which alone makes no snapshot. So that it stays
// cheap, it misses an expiry in the middle of a long history, until the next commit.
const versionSQL = `SELECT concat_ws(' ',
	(SELECT concat_ws(' ', snapshot_id, extract(epoch FROM snapshot_time::timestamptz)) FROM %[1]s.ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1),
	(SELECT min(snapshot_id) FROM %[1]s.ducklake_snapshot),
	(SELECT concat_ws(' ', count(*), min(snapshot_id)) FROM (SELECT snapshot_id FROM %[1]s.ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1000) AS recent),
	(SELECT string_agg("value", ' ' ORDER BY "key") FROM %[1]s.ducklake_metadata WHERE "key" IN ('version', 'encrypted', 'data_path')))`

func (k *postgresKeeper) version(ctx context.Context) (version string, err error) {
	err = k.server.retry(ctx, func(db *sql.DB) error {
		ctx, cancel := context.WithTimeout(ctx, serverPatience)
		defer cancel()

		err := db.QueryRowContext(ctx, fmt.Sprintf(versionSQL, names.Identifier(k.schema))).Scan(&version)
		if err == nil || sqlState(err) == undefinedTable { // a copy will tell what has become of the lake
			return nil
		}
		return explainPostgres(err)
	})
	return version, err
}

// settingsSQL makes values' texts the same whatever the server's and the role's settings. With row_security off,
// a policy that hides rows is an error.
const settingsSQL = `SELECT set_config('TimeZone', 'UTC', true), set_config('DateStyle', 'ISO', true), set_config('extra_float_digits', '3', true),
	set_config('bytea_output', 'hex', true), set_config('row_security', 'off', true), set_config('lock_timeout', '10s', true)`

func (k *postgresKeeper) copy(ctx context.Context, to string) (version string, err error) {
	err = k.server.retry(ctx, func(db *sql.DB) error {
		tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
		if err != nil {
			return explainPostgres(err)
		}
		defer func() { _ = tx.Rollback() }() // it has only read

		c := &foreignCatalog{tx: tx, tables: map[string][]foreignColumn{}, explain: explainPostgres}
		version, err = k.begin(ctx, c)
		if err != nil {
			return err
		}
		return c.convert(ctx, k.access.Engine, to)
	})
	return version, err
}

// begin finds the catalog's tables, and returns its version.
func (k *postgresKeeper) begin(ctx context.Context, c *foreignCatalog) (version string, err error) {
	if _, err := c.tx.ExecContext(ctx, settingsSQL); err != nil {
		return "", explainPostgres(err)
	}
	if err := k.findSchema(ctx, c); err != nil {
		return "", err
	}

	c.prefix = names.Identifier(k.schema) + "."
	err = c.each(ctx, fmt.Sprintf(versionSQL, names.Identifier(k.schema)), []any{&version}, func() error { return nil })
	if err != nil {
		return "", err
	}
	return version, k.listTables(ctx, c)
}

// The system's own tables are asked, since information_schema hides those that the role may not read.
const tablesSQL = ` pg_catalog.pg_class t JOIN pg_catalog.pg_namespace s ON s.oid = t.relnamespace AND t.relkind IN ('r', 'p') `

// findSchema takes the one that was named, or else the catalog on the search path, or else the only one.
func (k *postgresKeeper) findSchema(ctx context.Context, c *foreignCatalog) error {
	var all []string
	var schema string
	var isOnPath bool
	query := "SELECT s.nspname::text, pg_catalog.pg_table_is_visible(t.oid) FROM" + tablesSQL + "WHERE t.relname = 'ducklake_metadata' ORDER BY 1"
	err := c.each(ctx, query, []any{&schema, &isOnPath}, func() error {
		all = append(all, schema)
		if isOnPath && k.schema == "" {
			k.schema = schema
		}
		return nil
	})
	if err != nil {
		return err
	}

	switch {
	case len(all) == 0:
		return fault.NotFound.Errorf("the database has no DuckLake catalog: none of its schemas has a table ducklake_metadata")
	case k.schema == "" && len(all) == 1:
		k.schema = all[0]
	case k.schema == "":
		return fault.Usage.Errorf("the database has DuckLake catalogs in the schemas %s; add %s=NAME to the address", strings.Join(all, ", "), schemaSetting)
	case !slices.Contains(all, k.schema):
		return fault.NotFound.Errorf("the schema %s has no DuckLake catalog; the database has one in %s", k.schema, strings.Join(all, ", "))
	}
	return nil
}

func (k *postgresKeeper) listTables(ctx context.Context, c *foreignCatalog) error {
	var table, name, kind string
	query := fmt.Sprintf(`SELECT t.relname::text, a.attname::text, a.atttypid::regtype::text FROM`+tablesSQL+`
		JOIN pg_catalog.pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
		WHERE s.nspname = convert_from(decode('%x', 'hex'), 'UTF8') AND starts_with(t.relname, 'ducklake_') ORDER BY t.relname, a.attnum`, k.schema)
	return c.each(ctx, query, []any{&table, &name, &kind}, func() error {
		c.tables[table] = append(c.tables[table], postgresColumn(name, kind))
		return nil
	})
}

// intervalSQL spells out the three parts that both systems keep apart.
const intervalSQL = `(extract(year FROM %[1]s)::bigint * 12 + extract(month FROM %[1]s)::bigint) || ' months ' || extract(day FROM %[1]s)::bigint || ' days ' ||
	(extract(hour FROM %[1]s)::bigint * 3600000000 + extract(minute FROM %[1]s)::bigint * 60000000 + extract(microseconds FROM %[1]s)::bigint) || ' microseconds'`

func postgresColumn(name, kind string) foreignColumn {
	value := names.Identifier(name)
	switch kind {
	case "bytea":
		return foreignColumn{name: name, value: value, holdsBytes: true}
	case "interval":
		return foreignColumn{name: name, value: fmt.Sprintf(intervalSQL, value)}
	case "date", "timestamp without time zone", "timestamp with time zone": // DuckDB has the era after the day
		return foreignColumn{name: name, value: "regexp_replace(" + value + `::text, '^([0-9-]+)(.*) BC$', E'\\1 (BC)\\2')`}
	default:
		return foreignColumn{name: name, value: value + "::text"}
	}
}

func (k *postgresKeeper) home() (store.Location, bool) { return store.Location{}, false }

func (k *postgresKeeper) close() { k.server.close() }
