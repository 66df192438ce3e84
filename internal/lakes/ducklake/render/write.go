package render

import (
	"cmp"
	"maps"
	"slices"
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
func writeCatalog(s *engine.Session, path string, isOverlay bool, fill func(*catalogWriter) error) error {
	if err := s.Exec(createCatalogSQL(path, isOverlay)); err != nil {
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
	if err := s.Exec("COMMIT; CHECKPOINT"); err != nil {
		return err
	}
	if !isOverlay {
		return detach(s)
	}

	blocks, err := findTextBlocks(s, slices.Collect(maps.Keys(w.tables)))
	if err != nil {
		return err
	}
	if err := detach(s); err != nil {
		return err
	}
	return clearGaps(path, blocks)
}

func detach(s *engine.Session) error {
	return s.Exec("USE " + engine.DefaultDatabase + "; DETACH " + writtenDatabase)
}

// createCatalogSQL attaches a new file, and makes the empty tables in a transaction that it leaves open.
func createCatalogSQL(path string, isOverlay bool) string {
	statements := []string{
		"ATTACH " + names.Literal(path) + " AS " + writtenDatabase + " (TYPE duckdb, STORAGE_VERSION 'v1.0.0')",
		"USE " + writtenDatabase,
		"BEGIN",
	}
	for _, table := range spec.Tables() {
		columns := spec.Columns(table)
		for i, column := range columns {
			name, kind, _ := strings.Cut(column, " ")
			if isOverlay {
				kind = overlayKind(kind)
			}
			columns[i] = names.Identifier(name) + " " + cmp.Or(kind, "BIGINT")
		}
		statements = append(statements, "CREATE TABLE ducklake_"+table+" ("+strings.Join(columns, ", ")+")")
	}
	return strings.Join(statements, "; ")
}

// overlayKind changes a column's type for a catalog that nobody writes to. It needs no index, which would have to fit in
// memory. And it must have the same bytes each time, while DuckDB's own choice for text rests on a random sample.
func overlayKind(kind string) string {
	if strings.HasPrefix(kind, "VARCHAR") {
		return kind + " USING COMPRESSION uncompressed"
	}
	return strings.TrimSuffix(kind, " PRIMARY KEY")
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
