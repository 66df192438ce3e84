package rig

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Duck is a DuckDB of the test's own, which shares no setting and no code with rlfs's.
type Duck struct {
	t  T
	DB *sql.DB
}

// NewDuck opens a database in memory. The program imports the driver, which is slow to link.
func NewDuck(t T) *Duck {
	t.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	Check(t, err)
	t.Cleanup(func() { db.Close() })

	d := &Duck{t: t, DB: db}
	d.Exec("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL temp_directory = %s", Quote(TempDir(t)))
	return d
}

// Quote makes text an SQL literal.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Parquet is SQL for the files that a pattern matches.
func Parquet(pattern string) string { return "read_parquet(" + Quote(pattern) + ")" }

// Exec runs statements, which are formatted as by Printf.
func (d *Duck) Exec(format string, args ...any) {
	d.t.Helper()
	statements := fmt.Sprintf(format, args...)
	if _, err := d.DB.Exec(statements); err != nil {
		d.t.Fatalf("%.1000s: %v", statements, err)
	}
}

// Try returns a query's rows as text: a line for each, with commas between the values.
func (d *Duck) Try(query string) (string, error) {
	rows, err := d.DB.Query("SELECT concat_ws(',', *COLUMNS(*)) FROM (SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM (" + query + "))")
	if err != nil {
		return "", err
	}
	defer rows.Close()

	var lines []string
	for rows.Next() {
		var line string
		if err := rows.Scan(&line); err != nil {
			return "", err
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), rows.Err()
}

// Text is Try for a query that must succeed, and is formatted as by Printf.
func (d *Duck) Text(format string, args ...any) string {
	d.t.Helper()
	query := fmt.Sprintf(format, args...)
	text, err := d.Try(query)
	if err != nil {
		d.t.Fatalf("%.1000s: %v", query, err)
	}
	return text
}

// Save writes a query's rows to a file, with COPY's options, and returns its path.
func (d *Duck) Save(path, query string, options ...string) string {
	d.t.Helper()
	Check(d.t, os.MkdirAll(filepath.Dir(path), 0o777))

	if len(options) > 0 {
		d.Exec("COPY (%s) TO %s (%s)", query, Quote(path), strings.Join(options, ", "))
	} else {
		d.Exec("COPY (%s) TO %s", query, Quote(path))
	}
	return path
}

// Columns spells the names and the types of what can follow FROM.
func (d *Duck) Columns(source string) string {
	d.t.Helper()
	return d.Text("SELECT column_name || ' ' || column_type FROM (DESCRIBE FROM %s)", source)
}

// Difference shows some of the rows that one source has more often than another, or is empty.
func (d *Duck) Difference(got, want string) string {
	d.t.Helper()
	return d.Text("(SELECT 'extra', * FROM (FROM %s EXCEPT ALL FROM %s) LIMIT 3) UNION ALL (SELECT 'missing', * FROM (FROM %[2]s EXCEPT ALL FROM %[1]s) LIMIT 3)", got, want)
}

// Same ends the test unless two sources have the same columns and the same rows.
func (d *Duck) Same(got, want string) {
	d.t.Helper()
	gotColumns := d.Columns(got)
	wantColumns := d.Columns(want)
	if gotColumns != wantColumns {
		d.t.Fatalf("%.300s has the columns\n%s\nbut %.300s has\n%s", got, gotColumns, want, wantColumns)
	}

	if difference := d.Difference(got, want); difference != "" {
		d.t.Fatalf("%.300s differs from %.300s:\n%.2000s", got, want, difference)
	}
}
