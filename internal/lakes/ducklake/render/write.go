package render

import (
	"cmp"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/spec"
	"github.com/rlfs/rlfs/internal/model/names"
)

// writtenDatabase is the name under which a catalog is attached while it is written.
const writtenDatabase = "lake"

// catalogWriter fills a new catalog. Like a bufio.Writer, it does nothing more after its first error, which it keeps.
type catalogWriter struct {
	session *engine.Session
	tables  map[string]*tableWriter
	err     error
}

// tableWriter appends to one of the catalog's tables.
type tableWriter struct {
	appender *engine.Appender
	// row has a place for each column.
	row []any
}

// writeCatalog makes a catalog, in a new file that DuckDB 1.5 can open, with the rows that fill adds.
func writeCatalog(s *engine.Session, path string, fill func(*catalogWriter) error) error {
	if err := s.Exec(createCatalogSQL(path)); err != nil {
		return err
	}

	w := &catalogWriter{session: s, tables: map[string]*tableWriter{}}
	err := fill(w)
	w.closeAppenders() // also after a failure, since they hold DuckDB's memory
	if err != nil {
		return err
	}
	if w.err != nil {
		return w.err
	}
	return s.Exec("COMMIT; CHECKPOINT; USE " + engine.DefaultDatabase + "; DETACH " + writtenDatabase)
}

// createCatalogSQL attaches a new file, and makes the empty tables in a transaction that it leaves open.
func createCatalogSQL(path string) string {
	statements := []string{
		"ATTACH " + names.Literal(path) + " AS " + writtenDatabase + " (TYPE duckdb, STORAGE_VERSION 'v1.0.0')",
		"USE " + writtenDatabase,
		"BEGIN",
	}
	for _, table := range spec.Tables() {
		columns := spec.Columns(table)
		for i, column := range columns {
			name, kind, _ := strings.Cut(column, " ")
			columns[i] = names.Identifier(name) + " " + cmp.Or(kind, "BIGINT")
		}
		statements = append(statements, "CREATE TABLE ducklake_"+table+" ("+strings.Join(columns, ", ")+")")
	}
	return strings.Join(statements, "; ")
}

// add adds a row to a table, named without its prefix. The values are those of its first columns, and the rest are NULL.
func (w *catalogWriter) add(table string, values ...any) {
	if w.err != nil {
		return
	}
	w.err = w.appendRow(table, values)
}

func (w *catalogWriter) appendRow(table string, values []any) error {
	out, isOpen := w.tables[table]
	if !isOpen {
		appender, err := w.session.Appender(writtenDatabase, "ducklake_"+table)
		if err != nil {
			return err
		}
		out = &tableWriter{appender: appender, row: make([]any, len(spec.Columns(table)))}
		w.tables[table] = out
	}

	clear(out.row)
	copy(out.row, values)
	return out.appender.Add(out.row...)
}

// closeAppenders closes every appender, whichever of them fail.
func (w *catalogWriter) closeAppenders() {
	for _, out := range w.tables {
		err := out.appender.Close()
		if w.err == nil {
			w.err = err
		}
	}
}
