package replica

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Rows have no identity, so changes are applied as counts of equal rows, through two temporary tables:
//
//   - "net" has each distinct changed row, with its content as text, and the copies of it to add (or, if negative,
//     to remove). A row that came and went within the changes is left out.
//   - "doomed" has the ids of the replica's rows that are to go. Of duplicates, only as many go as were deleted.

// applyRows deletes and then inserts.
func (s *syncer) applyRows(d *delta) error {
	if len(d.deleted) == 0 && len(d.inserted) == 0 {
		return nil
	}

	columns := s.table.Columns()
	list := storedList(columns)
	insert := "INSERT INTO " + s.replica.rowsTable() + " (" + list + ") "
	if len(d.deleted) == 0 {
		return s.session.Exec(insert + "SELECT * FROM " + unionSQL(d.inserted, list))
	}

	content := contentSQL(columns)
	if err := s.makeNet(d, list, content); err != nil {
		return err
	}
	if err := s.deleteNet(content); err != nil {
		return err
	}
	if err := s.session.Exec(insert + "SELECT " + list + " FROM (SELECT *, unnest(range(copies)) FROM net WHERE copies > 0)"); err != nil {
		return err
	}
	return s.session.Exec("DROP TABLE net")
}

func storedList(columns []*schema.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = storedName(c)
	}
	return strings.Join(list, ", ")
}

// contentSQL is a row as a list of texts. As text, 0 and -0 differ, and so do a month and 30 days.
func contentSQL(columns []*schema.Column) string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = storedName(c) + "::VARCHAR"
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// unionSQL is the rows of all the queries, with a list of names for their columns.
func unionSQL(queries []string, list string) string {
	return "(" + strings.Join(queries, " UNION ALL ") + ") AS changed(" + list + ")"
}

func (s *syncer) makeNet(d *delta, list, content string) error {
	signed := "SELECT *, -1 AS sign FROM " + unionSQL(d.deleted, list)
	if len(d.inserted) > 0 {
		signed += " UNION ALL SELECT *, 1 FROM " + unionSQL(d.inserted, list)
	}

	return s.session.Exec(fmt.Sprintf(`CREATE OR REPLACE TEMP TABLE net AS
		SELECT %s AS content, first(COLUMNS(* EXCLUDE (sign))), sum(sign)::BIGINT AS copies
		FROM (%s) GROUP BY 1 HAVING copies <> 0`, content, signed))
}

// deleteNet deletes the copies that net says are to go.
func (s *syncer) deleteNet(content string) error {
	candidates, err := s.candidatesSQL()
	if err != nil {
		return err
	}

	err = s.session.Exec(fmt.Sprintf(`CREATE OR REPLACE TEMP TABLE doomed AS
		SELECT id FROM (SELECT rowid AS id, %s AS content FROM %s WHERE %s)
		JOIN (SELECT content, copies FROM net WHERE copies < 0) USING (content)
		QUALIFY row_number() OVER (PARTITION BY content) <= -copies`, content, s.replica.rowsTable(), candidates))
	if err != nil {
		return err
	}

	var foundAll bool
	err = s.session.Row("SELECT (SELECT count(*) FROM doomed) = (SELECT coalesce(sum(-copies), 0) FROM net WHERE copies < 0)", &foundAll)
	if err != nil {
		return err
	}
	if !foundAll {
		return fmt.Errorf("%w: it lacks rows that the lake has deleted", errUnusable)
	}

	err = s.session.Exec("DELETE FROM " + s.replica.rowsTable() + " WHERE " + candidates + " AND rowid IN (SELECT id FROM doomed)")
	if err != nil {
		return err
	}
	return s.session.Exec("DROP TABLE doomed")
}

// indexedValues is how many values DuckDB still looks up in an index, rather than scan for.
const indexedValues = 2000

// candidatesSQL is a condition on one column that every row to be deleted meets, so that few others are compared in full.
func (s *syncer) candidatesSQL() (string, error) {
	key := s.searchColumn()
	values, hasNull, err := s.deletedValues(key)
	if err != nil {
		return "", err
	}

	areFew := len(values) > 0 && len(values) <= indexedValues
	if areFew && !hasNull && schema.IsOrdered(key) {
		return storedName(key) + " IN (" + strings.Join(values, ", ") + ")", nil
	}
	return fmt.Sprintf("EXISTS (SELECT 1 FROM net WHERE copies < 0 AND net.%[1]s IS NOT DISTINCT FROM rows.%[1]s)", storedName(key)), nil
}

// searchColumn is the column by which to find deleted rows: an indexed one if there is any.
func (s *syncer) searchColumn() *schema.Column {
	columns := s.table.Columns()
	if indexes := s.replica.mark.Indexes; len(indexes) > 0 {
		return schema.ByID(columns, indexes[0]).Column()
	}
	if at := slices.IndexFunc(columns, schema.IsOrdered); at >= 0 {
		return columns[at]
	}
	return columns[0]
}

// deletedValues returns, as SQL, the values that a column has in the rows to be deleted. It stops just past indexedValues.
func (s *syncer) deletedValues(c *schema.Column) (values []string, hasNull bool, err error) {
	distinct := fmt.Sprintf("SELECT DISTINCT %s::VARCHAR FROM net WHERE copies < 0 LIMIT %d", storedName(c), indexedValues+1)

	var text *string
	err = s.session.Each(distinct, nil, []any{&text}, func() error {
		if text == nil {
			hasNull = true
		} else {
			values = append(values, "CAST("+names.Literal(*text)+" AS "+engine.ReadType(c)+")")
		}
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	return values, hasNull, nil
}
