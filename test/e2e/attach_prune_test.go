package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/rig"
)

// statsTest is what the extension asks of a file's stats for "column OPERATOR value", and the stats that this names.
// It is empty if every file is read.
func statsTest(c *schema.Column, operator, value string) (test string, needs []string) {
	isFloat := schema.FamilyOf(c) == schema.Floats
	isNaN := isFloat && strings.HasSuffix(value, "nan")
	switch {
	case operator == "IS NULL":
		return "null_count > 0", []string{"null_count"}
	case operator == "IS NOT NULL":
		return "value_count > 0", []string{"value_count"}
	case isNaN && operator == "=":
		return "contains_nan", []string{"contains_nan"}
	case isNaN, c.Kind == schema.Blob:
		return "", nil
	}

	constant := rig.Quote(value)
	if schema.IsNumber(c) && !strings.HasSuffix(value, "inf") {
		constant = value
	}
	least, most := "min_value", "max_value"
	isText := slices.Contains([]schema.Kind{schema.Varchar, schema.JSON, schema.UUID, schema.Interval}, c.Kind)
	if !isText {
		least = "TRY_CAST(min_value AS " + schema.TypeSQL(c) + ")"
		most = "TRY_CAST(max_value AS " + schema.TypeSQL(c) + ")"
	}

	switch {
	case operator == "=":
		return constant + " BETWEEN " + least + " AND " + most, []string{"min_value", "max_value"}
	case operator == "<>":
		return fmt.Sprintf("NOT (%s = %s AND %s = %[2]s)", least, constant, most), []string{"min_value", "max_value"}
	case operator[0] == '<':
		return least + operator + constant, []string{"min_value"}
	case isFloat:
		return most + operator + constant + " OR contains_nan", []string{"max_value", "contains_nan"}
	default:
		return most + operator + constant, []string{"max_value"}
	}
}

// keeps is the condition on a row of ducklake_file_column_stats under which its file is read.
func keeps(c *schema.Column, operator, value string) string {
	test, needs := statsTest(c, operator, value)
	if test == "" {
		return "true"
	}

	condition := "(" + strings.Join(needs, " IS NULL OR ") + " IS NULL OR " + test + ")"
	if strings.HasSuffix(needs[0], "_value") {
		condition += " AND coalesce(value_count > 0, true)"
	}
	return condition
}

// countKept is how many files the extension reads for a comparison. A file without a row of stats is skipped.
func (l *attachedLake) countKept(tableName, column, operator, value string) string {
	table := l.tables[tableName]
	c := table.columns[schema.Index(table.columns, column)]
	stats := l.sql(fmt.Sprintf("SELECT data_file_id FROM {}file_column_stats WHERE table_id = %s AND column_id = %d", table.id, c.Id))
	return l.duck.Text("SELECT count(*) FROM (%s)", l.files(table, "AND data_file_id IN ("+stats+" AND "+keeps(c, operator, value)+")"))
}

// checkPruning compares each flat column of a small table with each of its values, and fails if a file with a match is skipped.
func (l *attachedLake) checkPruning(tableName string) {
	table := l.tables[tableName]
	l.duck.Exec("CREATE OR REPLACE TABLE stored AS FROM read_parquet(%s, filename = 'stored_in')", l.pathList(l.files(table, "")))

	for _, c := range table.columns {
		if schema.IsNested(c) {
			continue
		}
		column := names.Identifier(c.Name) + "::" + schema.TypeSQL(c)
		var misses []string
		addMiss := func(operator, value, operand string) {
			comparison := column + " " + operator + " " + operand
			misses = append(misses, fmt.Sprintf("WHEN (%s) AND (%s) IS NOT true THEN %s", comparison, keeps(c, operator, value), rig.Quote(comparison)))
		}

		addMiss("IS NULL", "", "")
		addMiss("IS NOT NULL", "", "")
		var value string
		l.each("SELECT DISTINCT "+column+"::VARCHAR AS v FROM stored WHERE v IS NOT NULL", []any{&value}, func() {
			for _, operator := range []string{"=", "<>", "<", "<=", ">", ">="} {
				addMiss(operator, value, rig.Quote(value)+"::"+schema.TypeSQL(c))
			}
		})

		rows := l.sql(fmt.Sprintf(`stored JOIN {}data_file f ON ends_with(stored_in, f.path) AND f.table_id = %s
			JOIN {}file_column_stats s ON s.data_file_id = f.data_file_id AND s.column_id = %d`, table.id, c.Id))
		equal(l.t, "the rows with stats for "+c.Name, l.duck.Text("SELECT count(*) FROM %s", rows), l.duck.Text("SELECT count(*) FROM stored"))
		missed := l.duck.Text("SELECT DISTINCT CASE %s END AS miss FROM %s WHERE miss IS NOT NULL", strings.Join(misses, " "), rows)
		equal(l.t, "comparisons that skip a file with a match", missed, "")
	}
}
