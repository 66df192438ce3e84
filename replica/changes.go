package replica

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// asForOlderRows converts rows as an alter does.
var asForOlderRows = engine.Conversion{Fill: func(c *schema.Column) *string { return c.InitialDefault }}

// delta is the rows that have changed, as queries in the replica's columns.
type delta struct {
	inserted, deleted []string
	cleanUps          []func()
}

// applyChanges moves the replica from its watermark to the table's state.
func (w *syncing) applyChanges() error {
	var d delta
	defer func() {
		for _, cleanUp := range d.cleanUps {
			cleanUp()
		}
	}()
	alters, err := w.alters()
	for i := 0; err == nil && i < len(w.table.Parts); i++ {
		err = fromLake(w.gather(&d, w.table.Parts[i], w.mark.Parts[i]))
	}
	if err == nil && len(alters) > 0 { // DuckDB refuses to alter a table that has an index
		err = w.setIndexes(w.session, nil)
	}
	if err != nil {
		return err
	}
	next := markOf(w.table.Table)
	next.Indexes, next.Doubtful, next.Churn = w.mark.Indexes, w.mark.Doubtful, w.mark.Churn+w.result.RowsInserted+w.result.RowsDeleted
	if err = w.session.Exec(strings.Join(append([]string{"BEGIN"}, alters...), "; ")); err == nil {
		err = w.applyRows(d)
	}
	if err == nil {
		err = w.save(w.session, next)
	}
	if err == nil {
		err = w.session.Exec("COMMIT")
	}
	if err != nil {
		w.session.Rollback()
		return err
	}
	w.mark = next
	w.syncs.Add(1)
	return nil
}

// alters returns the statements that give the replica the table's columns.
func (w *syncing) alters() (statements []string, err error) {
	before, after := w.mark.Parts[0].columns(), w.table.Columns()
	for i, part := range w.table.Parts { // in a union, every root must have made the same change
		if evolution(w.mark.Parts[i].columns(), part.Definition.Columns) != evolution(before, after) || before == nil {
			return nil, errUnusable
		}
	}
	for _, c := range after {
		old := footer.Counterpart(before, c)
		switch {
		case old == nil:
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s DEFAULT %s", w.rows(), physical(c), engine.ReadType(c), schema.DefaultSQL(c, c.InitialDefault)))
			w.result.ColumnsAdded++
		case !widensTo(old, c):
			return nil, errUnusable
		case !schema.SameType(old, c) || !schema.SameColumns(old.Children, c.Children):
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s USING %s", w.rows(), physical(c), engine.ReadType(c), asForOlderRows.SQL(physical(c), old, c)))
		}
	}
	for _, old := range before {
		if footer.Counterpart(after, old) == nil {
			statements = append(statements, fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s", w.rows(), physical(old)))
		}
	}
	return statements, nil
}

// evolution describes how some columns became others, without their ids.
func evolution(before, after []*schema.Column) string {
	positions, description := map[int64]int{}, ""
	for path := range schema.All(before) {
		positions[path.Column().Id] = len(positions) + 1
	}
	for path := range schema.All(after) {
		if c := path.Column(); positions[c.Id] == 0 {
			description += schema.DefaultSQL(c, c.InitialDefault)
		}
		description += fmt.Sprint(positions[path.Column().Id], ",")
	}
	return description
}

// widensTo is false after a restore has brought back a narrower type.
func widensTo(old, c *schema.Column) bool {
	if !schema.IsNested(c) {
		return schema.Widens(old, c)
	}
	return !slices.ContainsFunc(c.Children, func(child *schema.Column) bool {
		was := footer.Counterpart(old.Children, child)
		return was != nil && !widensTo(was, child)
	})
}

// gather adds one root's changes to a delta.
func (w *syncing) gather(d *delta, part snapshots.Part, mark partMark) error {
	if mark.Since == part.State.Since {
		return nil
	}

	var after int64
	var inserted, deleted []catalog.ChangedFile
	err := part.Root.Read(w.ctx, func(c *catalog.Catalog) (err error) {
		// The table was still as the watermark says at the oldest kept snapshot, if that is later.
		after = max(mark.Snapshot, c.Head.Oldest)
		inserted, deleted, err = c.Changes(w.ctx, part.State.ID, after, part.Number)
		return err
	})
	if err != nil {
		return err
	}

	regained, err := part.RegainedColumn(w.ctx, after)
	if err != nil {
		return err
	}
	if regained { // the deleted rows lack a value that the replica's have, and could be taken for others
		return errUnusable
	}

	commits, bytes := map[int64]bool{}, int64(0)
	for _, f := range inserted {
		commits[f.Snapshot], bytes, w.result.RowsInserted = true, bytes+f.Size, w.result.RowsInserted+f.Rows
	}
	for _, f := range deleted {
		commits[f.Snapshot], bytes, w.result.RowsDeleted = true, bytes+f.Size, w.result.RowsDeleted+f.Rows
	}
	if w.result.ChangesApplied += int64(len(commits)); bytes > part.State.Bytes+loadBytes { // reading the table is less work
		return errUnusable
	}
	more, err := w.sources(d, part, inserted)
	if d.inserted = append(d.inserted, more...); err == nil {
		more, err = w.sources(d, part, deleted)
		d.deleted = append(d.deleted, more...)
	}
	return err
}

// sources returns queries for the rows of changed files, whatever columns the table had then.
func (w *syncing) sources(d *delta, part snapshots.Part, files []catalog.ChangedFile) (queries []string, err error) {
	byShape := map[int64][]catalog.Entry{}
	for _, f := range files {
		byShape[f.Definition] = append(byShape[f.Definition], f.Entry)
	}
	for _, shape := range slices.Sorted(maps.Keys(byShape)) {
		then, err := part.Root.Definition(w.ctx, part.State.ID, shape)
		if err != nil {
			return nil, err
		}
		paths, cleanUp, err := w.fetch(w.ctx, part.Data(), byShape[shape])
		if d.cleanUps = append(d.cleanUps, cleanUp); err != nil {
			return nil, err
		}
		list := make([]string, len(part.Definition.Columns))
		for i, c := range part.Definition.Columns {
			from := footer.Counterpart(then.Columns, c)
			value := asForOlderRows.SQL(footer.SubsetName(max(slices.Index(then.Columns, from), 0)), from, c)
			list[i] = "CAST(" + value + " AS " + engine.ReadType(c) + ")"
		}
		queries = append(queries, "SELECT "+strings.Join(list, ", ")+" FROM "+engine.ReadSQL(paths)+engine.ByPosition(len(then.Columns)))
	}
	return queries, nil
}

// applyRows deletes and then inserts. Rows have no identity, so it works on counts of equal rows: a
// row that came and went within the range is left out, and of duplicates only as many go as were deleted.
func (w *syncing) applyRows(d delta) error {
	columns, texts := make([]string, len(w.table.Columns())), make([]string, len(w.table.Columns()))
	for i, c := range w.table.Columns() {
		columns[i], texts[i] = physical(c), physical(c)+"::VARCHAR"
	}
	list := strings.Join(columns, ", ")
	rows := func(queries []string) string {
		return "(" + strings.Join(queries, " UNION ALL ") + ") AS changed(" + list + ")"
	}
	insert := "INSERT INTO " + w.rows() + " (" + list + ") "
	if len(d.deleted) == 0 {
		if len(d.inserted) == 0 {
			return nil
		}
		return w.session.Exec(insert + "SELECT * FROM " + rows(d.inserted))
	}
	content := "[" + strings.Join(texts, ", ") + "]" // as text, 0 and -0 differ, and so do a month and 30 days
	signed := "SELECT *, -1 AS sign FROM " + rows(d.deleted)
	if len(d.inserted) > 0 {
		signed += " UNION ALL SELECT *, 1 FROM " + rows(d.inserted)
	}
	err := w.session.Exec(fmt.Sprintf("CREATE OR REPLACE TEMP TABLE net AS SELECT %s AS content, first(COLUMNS(* EXCLUDE (sign))), sum(sign)::BIGINT AS copies FROM (%s) GROUP BY 1 HAVING copies <> 0", content, signed))
	if err == nil {
		err = w.deleteNet(content)
	}
	if err != nil {
		return err
	}
	return w.session.Exec(insert + "SELECT " + list + " FROM (SELECT *, unnest(range(copies)) FROM net WHERE copies > 0); DROP TABLE net; DROP TABLE doomed")
}

// indexedValues is how many values DuckDB still looks up in an index, rather than scan for.
const indexedValues = 2000

// deleteNet narrows its search by one column: an indexed one if there is any.
func (w *syncing) deleteNet(content string) error {
	key := w.table.Columns()[max(slices.IndexFunc(w.table.Columns(), schema.IsOrdered), 0)]
	if len(w.mark.Indexes) > 0 {
		key = schema.ByID(w.table.Columns(), w.mark.Indexes[0]).Column()
	}
	var values []string
	var value *string
	var nulls bool
	err := w.session.Each(fmt.Sprintf("SELECT DISTINCT %s::VARCHAR FROM net WHERE copies < 0 LIMIT %d", physical(key), indexedValues+1), nil, []any{&value}, func() error {
		if nulls = nulls || value == nil; value != nil {
			values = append(values, "CAST("+names.Literal(*value)+" AS "+engine.ReadType(key)+")")
		}
		return nil
	})
	if err != nil {
		return err
	}
	filter := physical(key) + " IN (" + strings.Join(values, ", ") + ")"
	if len(values) == 0 || len(values) > indexedValues || nulls || !schema.IsOrdered(key) {
		filter = fmt.Sprintf("EXISTS (SELECT 1 FROM net WHERE copies < 0 AND net.%[1]s IS NOT DISTINCT FROM rows.%[1]s)", physical(key))
	}
	err = w.session.Exec(fmt.Sprintf(`CREATE OR REPLACE TEMP TABLE doomed AS
		SELECT id FROM (SELECT rowid AS id, %s AS content FROM %s WHERE %s) JOIN (SELECT content, copies FROM net WHERE copies < 0) USING (content)
		QUALIFY row_number() OVER (PARTITION BY content) <= -copies`, content, w.rows(), filter))
	var complete bool
	if err == nil {
		err = w.session.Row("SELECT (SELECT count(*) FROM doomed) = (SELECT coalesce(sum(-copies), 0) FROM net WHERE copies < 0)", &complete)
	}
	if err != nil || !complete {
		return cmp.Or(err, fmt.Errorf("%w: it lacks rows that the lake has deleted", errUnusable))
	}
	return w.session.Exec("DELETE FROM " + w.rows() + " WHERE " + filter + " AND rowid IN (SELECT id FROM doomed)")
}
