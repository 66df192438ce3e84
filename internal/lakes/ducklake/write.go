package ducklake

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
)

// layout is the 28 tables of format 1.0, each with its columns. A column without a type is a BIGINT.
var layout = map[string]string{
	"column":                       "column_id, begin_snapshot, end_snapshot, table_id, column_order, column_name VARCHAR, column_type VARCHAR, initial_default VARCHAR, default_value VARCHAR, nulls_allowed BOOLEAN, parent_column, default_value_type VARCHAR, default_value_dialect VARCHAR",
	"column_mapping":               "mapping_id, table_id, type VARCHAR",
	"column_tag":                   "table_id, column_id, begin_snapshot, end_snapshot, key VARCHAR, value VARCHAR",
	"data_file":                    "data_file_id BIGINT PRIMARY KEY, table_id, begin_snapshot, end_snapshot, file_order, path VARCHAR, path_is_relative BOOLEAN, file_format VARCHAR, record_count, file_size_bytes, footer_size, row_id_start, partition_id, encryption_key VARCHAR, mapping_id, partial_max",
	"delete_file":                  "delete_file_id BIGINT PRIMARY KEY, table_id, begin_snapshot, end_snapshot, data_file_id, path VARCHAR, path_is_relative BOOLEAN, format VARCHAR, delete_count, file_size_bytes, footer_size, encryption_key VARCHAR, partial_max",
	"file_column_stats":            "data_file_id, table_id, column_id, column_size_bytes, value_count, null_count, min_value VARCHAR, max_value VARCHAR, contains_nan BOOLEAN, extra_stats VARCHAR",
	"file_partition_value":         "data_file_id, table_id, partition_key_index, partition_value VARCHAR",
	"file_variant_stats":           "data_file_id, table_id, column_id, variant_path VARCHAR, shredded_type VARCHAR, column_size_bytes, value_count, null_count, min_value VARCHAR, max_value VARCHAR, contains_nan BOOLEAN, extra_stats VARCHAR",
	"files_scheduled_for_deletion": "data_file_id, path VARCHAR, path_is_relative BOOLEAN, schedule_start TIMESTAMPTZ",
	"inlined_data_tables":          "table_id, table_name VARCHAR, schema_version",
	"macro":                        "schema_id, macro_id, macro_name VARCHAR, begin_snapshot, end_snapshot",
	"macro_impl":                   "macro_id, impl_id, dialect VARCHAR, sql VARCHAR, type VARCHAR",
	"macro_parameters":             "macro_id, impl_id, column_id, parameter_name VARCHAR, parameter_type VARCHAR, default_value VARCHAR, default_value_type VARCHAR",
	"metadata":                     "key VARCHAR NOT NULL, value VARCHAR NOT NULL, scope VARCHAR, scope_id",
	"name_mapping":                 "mapping_id, column_id, source_name VARCHAR, target_field_id, parent_column, is_partition BOOLEAN",
	"partition_column":             "partition_id, table_id, partition_key_index, column_id, transform VARCHAR",
	"partition_info":               "partition_id, table_id, begin_snapshot, end_snapshot",
	"schema":                       "schema_id BIGINT PRIMARY KEY, schema_uuid UUID, begin_snapshot, end_snapshot, schema_name VARCHAR, path VARCHAR, path_is_relative BOOLEAN",
	"schema_versions":              "begin_snapshot, schema_version, table_id",
	"snapshot":                     "snapshot_id BIGINT PRIMARY KEY, snapshot_time TIMESTAMPTZ, schema_version, next_catalog_id, next_file_id",
	"snapshot_changes":             "snapshot_id BIGINT PRIMARY KEY, changes_made VARCHAR, author VARCHAR, commit_message VARCHAR, commit_extra_info VARCHAR",
	"sort_expression":              "sort_id, table_id, sort_key_index, expression VARCHAR, dialect VARCHAR, sort_direction VARCHAR, null_order VARCHAR",
	"sort_info":                    "sort_id, table_id, begin_snapshot, end_snapshot",
	"table":                        "table_id, table_uuid UUID, begin_snapshot, end_snapshot, schema_id, table_name VARCHAR, path VARCHAR, path_is_relative BOOLEAN",
	"table_column_stats":           "table_id, column_id, contains_null BOOLEAN, contains_nan BOOLEAN, min_value VARCHAR, max_value VARCHAR, extra_stats VARCHAR",
	"table_stats":                  "table_id, record_count, next_row_id, file_size_bytes",
	"tag":                          "object_id, begin_snapshot, end_snapshot, key VARCHAR, value VARCHAR",
	"view":                         "view_id, view_uuid UUID, begin_snapshot, end_snapshot, schema_id, view_name VARCHAR, dialect VARCHAR, sql VARCHAR, column_aliases VARCHAR",
}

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
	for _, table := range slices.Sorted(maps.Keys(layout)) {
		columns := layoutOf(table)
		for i, column := range columns {
			name, kind, _ := strings.Cut(column, " ")
			columns[i] = names.Identifier(name) + " " + cmp.Or(kind, "BIGINT")
		}
		statements = append(statements, "CREATE TABLE ducklake_"+table+" ("+strings.Join(columns, ", ")+")")
	}
	return strings.Join(statements, "; ")
}

func layoutOf(table string) []string { return strings.Split(layout[table], ", ") }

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
		out = &tableWriter{appender: appender, row: make([]any, len(layoutOf(table)))}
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
