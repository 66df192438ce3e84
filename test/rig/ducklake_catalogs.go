package rig

import (
	"database/sql"
	"fmt"
	"strings"
)

// The extension ducklake cannot be installed here, so these turn a catalog in a DuckDB file into what the extension
// of DuckDB 1.5 stores in SQLite and PostgreSQL. They follow its source, and that of the extension sqlite.

// ToSQLite writes a catalog to a new SQLite file, and returns a connection to that. The program imports the driver sqlite.
func (d *Duck) ToSQLite(catalog, path string) *sql.DB {
	d.t.Helper()
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(off)")
	Check(d.t, err)
	db.SetMaxOpenConns(1)
	d.t.Cleanup(func() { db.Close() })

	Exec(d.t, db, "BEGIN; "+d.dump(catalog, d.inSQLite)+"COMMIT")
	return db
}

// ToPostgres writes a catalog to a schema of a database.
func (d *Duck) ToPostgres(catalog string, db *sql.DB, schema string) {
	d.t.Helper()
	Exec(d.t, db, fmt.Sprintf("BEGIN; CREATE SCHEMA IF NOT EXISTS %s; SET LOCAL search_path = %[1]s; %sCOMMIT", identifier(schema), d.dump(catalog, d.inPostgres)))
}

// catalogColumn is a column of one of a catalog's tables.
type catalogColumn struct {
	// table and value are SQL.
	table, value string
	kind         string
	// isInlined is set for the columns of a table of inlined rows.
	isInlined bool
}

// storage returns a column's type in another database, and DuckDB's SQL for a value's literal there.
type storage func(catalogColumn) (kind, literal string)

// dump returns the statements that make and fill a catalog's tables.
func (d *Duck) dump(catalog string, stored storage) string {
	d.t.Helper()
	d.Exec("ATTACH %s AS dumped (READ_ONLY)", Quote(catalog))
	defer d.Exec("DETACH dumped")

	var tables []string
	definitions, literals := map[string][]string{}, map[string][]string{}
	for _, row := range d.rows("SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE database_name = 'dumped' ORDER BY table_name, column_index") {
		table, name := row[0], identifier(row[1])
		isInlined := strings.HasPrefix(table, "ducklake_inlined_data_") && table != "ducklake_inlined_data_tables"
		kind, literal := stored(catalogColumn{table: "dumped." + table, value: name, kind: row[2], isInlined: isInlined})
		if definitions[table] == nil {
			tables = append(tables, table)
		}
		definitions[table] = append(definitions[table], name+" "+kind)
		literals[table] = append(literals[table], orNull(name, literal))
	}

	var statements strings.Builder
	for _, table := range tables {
		fmt.Fprintf(&statements, "CREATE TABLE %s (%s);\n", table, strings.Join(definitions[table], ", "))
		for _, row := range d.rows("SELECT concat_ws(', ', " + strings.Join(literals[table], ", ") + ") FROM dumped." + table) {
			fmt.Fprintf(&statements, "INSERT INTO %s VALUES (%s);\n", table, row[0])
		}
	}
	return statements.String()
}

func (d *Duck) inSQLite(c catalogColumn) (kind, literal string) {
	switch c.kind {
	case "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER":
		return "BIGINT", c.value + "::BIGINT::VARCHAR"
	case "BLOB":
		return "BLOB", "'x''' || hex(" + c.value + ") || ''''"
	default:
		return "VARCHAR", "'CAST(x''' || hex(encode(" + d.storedText(c) + ")) || ''' AS TEXT)'"
	}
}

var postgresTypes = map[string]string{
	"DOUBLE": "DOUBLE PRECISION", "FLOAT": "REAL", "TINYINT": "SMALLINT", "UTINYINT": "INTEGER", "USMALLINT": "INTEGER", "UINTEGER": "BIGINT",
	"UBIGINT": "VARCHAR", "HUGEINT": "VARCHAR", "UHUGEINT": "VARCHAR", "DATE": "VARCHAR",
}

func (d *Duck) inPostgres(c catalogColumn) (kind, literal string) {
	switch {
	case !c.isInlined:
		return c.kind, quoteSQL(c.value + "::VARCHAR")
	case c.kind == "BLOB":
		return "BYTEA", quoteSQL(`'\x' || hex(` + c.value + ")")
	case c.kind == "VARCHAR" || c.kind == "JSON":
		return "BYTEA", quoteSQL(`'\x' || hex(encode(` + c.value + "::VARCHAR))")
	case c.kind == "INTERVAL":
		return c.kind, quoteSQL(intervalText(c.value))
	case isNested(c.kind) || strings.HasPrefix(c.kind, "TIMESTAMP"):
		return "VARCHAR", quoteSQL(d.storedText(c))
	case postgresTypes[c.kind] != "":
		return postgresTypes[c.kind], quoteSQL(c.value + "::VARCHAR")
	default:
		return c.kind, quoteSQL(c.value + "::VARCHAR")
	}
}

func isStruct(kind string) bool {
	return strings.HasPrefix(kind, "STRUCT(") && strings.HasSuffix(kind, ")")
}

func isNested(kind string) bool {
	return isStruct(kind) || strings.HasPrefix(kind, "MAP(") || strings.HasSuffix(kind, "]")
}

func (d *Duck) storedText(c catalogColumn) string {
	if isStruct(c.kind) {
		return d.spellAsSQL(c)
	}
	return plainText(c)
}

// plainText is a value's text, with no regard for the JSON in it.
func plainText(c catalogColumn) string {
	return "CAST(" + c.value + " AS " + strings.ReplaceAll(c.kind, "JSON", "VARCHAR") + ")::VARCHAR"
}

// spellAsSQL is how the extension spells a struct, and each of its fields.
func (d *Duck) spellAsSQL(c catalogColumn) string {
	text := plainText(c)
	cast := func(text string) string { return "'CAST(' || " + quoteSQL(text) + " || ' AS VARCHAR)'" }
	switch {
	case isStruct(c.kind):
		var fields []string
		for _, row := range d.rows("SELECT column_name, column_type FROM (DESCRIBE SELECT unnest(" + c.value + ") FROM " + c.table + ")") {
			field := catalogColumn{table: c.table, value: "struct_extract(" + c.value + ", " + Quote(row[0]) + ")", kind: row[1]}
			fields = append(fields, Quote(Quote(row[0])+": ")+" || "+orNull(field.value, d.spellAsSQL(field)))
		}
		return "'{' || " + strings.Join(fields, " || ', ' || ") + " || '}'"
	case isNested(c.kind):
		return text
	case c.kind == "VARCHAR" || c.kind == "JSON":
		return fmt.Sprintf("if(contains(%s, chr(0)), 'CONCAT(' || replace(%s, chr(0), ''', chr(0), ''') || ')', %[2]s)", text, quoteSQL(text))
	case c.kind == "INTERVAL":
		return cast(intervalText(c.value))
	case c.kind == "UUID" || c.kind == "DATE" || c.kind == "BLOB" || strings.HasPrefix(c.kind, "TIME"):
		return cast(text)
	case c.kind == "FLOAT" || c.kind == "DOUBLE":
		return fmt.Sprintf("if(isfinite(%s) AND %s <> '-0.0', %[2]s, %s)", c.value, text, cast(text))
	default:
		return text
	}
}

func intervalText(value string) string {
	return fmt.Sprintf(`((year(%s) * 12 + month(%[1]s)) || ' months ' || day(%[1]s) || ' days ' ||
		(hour(%[1]s) * 3600000000 + minute(%[1]s) * 60000000 + microsecond(%[1]s)) || ' microseconds')`, value)
}

// quoteSQL is SQL that makes a literal of a text.
func quoteSQL(text string) string { return "'''' || replace(" + text + ", '''', '''''') || ''''" }

func orNull(value, literal string) string {
	return "if(" + value + " IS NULL, 'NULL', " + literal + ")"
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// rows returns a query's rows, whose values must be texts.
func (d *Duck) rows(query string) (all [][]string) {
	d.t.Helper()
	rows, err := d.DB.Query(query)
	Check(d.t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	Check(d.t, err)

	for rows.Next() {
		row := make([]string, len(columns))
		into := make([]any, len(row))
		for i := range row {
			into[i] = &row[i]
		}
		Check(d.t, rows.Scan(into...))
		all = append(all, row)
	}
	Check(d.t, rows.Err())
	return all
}
