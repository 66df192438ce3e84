package ducklake

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// foreignCatalog is a catalog in SQLite or PostgreSQL, as one transaction sees it.
type foreignCatalog struct {
	tx *sql.Tx
	// prefix stands before a table's name in a query.
	prefix string
	// tables has all that may be the catalog's.
	tables map[string][]foreignColumn
	// leftOut has, as SQL literals, the names of the tables that are not copied because they are empty.
	leftOut []string
	// explain words an error of the database.
	explain func(error) error
}

type foreignColumn struct {
	name string
	// value is SQL for the column as a number, text or bytes, in a spelling that DuckDB reads exactly.
	value      string
	holdsBytes bool
}

// convert writes a foreign catalog's tables to a new DuckDB file.
func (c *foreignCatalog) convert(ctx context.Context, e *engine.Engine, to string) error {
	if err := c.leaveOutEmptyTables(ctx); err != nil {
		return err
	}

	database := uuid.NewString()
	defer detach(ctx, e, database)

	return e.With(ctx, func(s *engine.Session) error {
		name := names.Identifier(database)
		if err := s.Exec("DETACH DATABASE IF EXISTS " + name); err != nil { // this may be a second try
			return err
		}
		removeDatabase(to)
		if err := s.Exec("ATTACH " + names.Literal(to) + " AS " + name + " (TYPE duckdb, BLOCK_SIZE 16384); BEGIN"); err != nil {
			return err
		}
		defer s.Rollback()

		for _, table := range slices.Sorted(maps.Keys(c.tables)) {
			if err := c.copyTable(ctx, s, database, table); err != nil {
				return fmt.Errorf("its table %s: %w", table, err)
			}
		}
		return s.Exec("COMMIT; CHECKPOINT " + name + "; DETACH " + name)
	})
}

func (c *foreignCatalog) copyTable(ctx context.Context, s *engine.Session, database, table string) error {
	columns, condition := c.plan(table)
	if len(columns) == 0 {
		return nil
	}
	var definitions, values []string
	for _, column := range columns {
		definitions = append(definitions, names.Identifier(column.name)+" "+column.kind)
		values = append(values, column.value)
	}

	err := s.Exec("CREATE TABLE " + names.Identifier(database) + ".main." + names.Identifier(table) + " (" + strings.Join(definitions, ", ") + ")")
	if err != nil {
		return err
	}
	out, err := s.Appender(database, table)
	if err != nil {
		return err
	}

	query := "SELECT " + strings.Join(values, ", ") + " FROM " + c.prefix + names.Identifier(table) + condition
	err = c.copyRows(ctx, query, columns, out)
	closeErr := out.Close()
	if err != nil {
		return err
	}
	return closeErr
}

func (c *foreignCatalog) copyRows(ctx context.Context, query string, columns []copiedColumn, out *engine.Appender) error {
	row := make([]any, len(columns))
	into := make([]any, len(columns))
	for i := range row {
		into[i] = &row[i]
	}

	return c.each(ctx, query, into, func() (err error) {
		for i, column := range columns {
			row[i], err = convertValue(row[i], column.kind)
			if err != nil {
				return fault.Invalid.Errorf("its column %s has a value that is no %s", column.name, column.kind)
			}
		}
		return out.Add(row...)
	})
}

// each runs a query, and for each row scans it and calls visit.
func (c *foreignCatalog) each(ctx context.Context, query string, into []any, visit func() error) error {
	rows, err := c.tx.QueryContext(ctx, query)
	if err != nil {
		return c.explain(err)
	}
	defer rows.Close()

	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return c.explain(err)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return c.explain(err)
	}
	return nil
}

// convertValue goes by way of text, since SQLite lets any column hold a value of any type.
func convertValue(value any, kind string) (any, error) {
	var text string
	switch v := value.(type) {
	case nil:
		return nil, nil
	case string:
		text = v
	case []byte:
		text = string(v)
	case int64:
		text = strconv.FormatInt(v, 10)
	case float64:
		text = strconv.FormatFloat(v, 'g', -1, 64)
	default:
		return nil, strconv.ErrSyntax
	}

	switch {
	case kind == "BIGINT":
		return strconv.ParseInt(text, 10, 64)
	case kind == "BOOLEAN":
		return strconv.ParseBool(text)
	case kind == "BLOB":
		return []byte(text), nil
	case !utf8.ValidString(text):
		return nil, strconv.ErrSyntax
	default:
		return text, nil
	}
}
