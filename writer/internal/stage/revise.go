package stage

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Revision is a file in which some rows have been given new values.
type Revision struct {
	// Changed counts the rows whose values are not what they were. If there are none, there are no new files.
	Changed int64
	// Before and After have those rows. If that is every row, there is no Before, since the file itself has them.
	Before, After []*File
	// Rest takes the file's place. If InPlace is set it has every row, and so After's too. Otherwise it has the others.
	Rest    []*File
	InPlace bool
}

// revising is the work of revising one file.
type revising struct {
	// Job is the scope in which the work is done.
	*Job
	file       *File
	definition *schema.Definition
	changes    changes
	changed    int64
	// moves is set if a row leaves its partition.
	moves bool
}

// Revise gives rows the values that a Search has found for them. It writes only the columns that change, in the row groups
// where they do, and the changed rows for the change feed. If a row leaves its partition, the changed rows are cut out instead.
func (j *Job) Revise(ctx context.Context, f *File, definition *schema.Definition, found *Found) (revision Revision, err error) {
	_, err = j.Scope(ctx, func(scope *Job) ([]*File, error) {
		r := &revising{Job: scope, file: f, definition: definition}
		if err := r.compare(ctx, found); err != nil {
			return nil, err
		}
		revision, err = r.rewrite(ctx)
		return slices.Concat(revision.After, revision.Rest), err
	})
	if err != nil {
		return Revision{}, err
	}
	return revision, nil
}

// compare finds the values that differ from those that the file has.
func (r *revising) compare(ctx context.Context, found *Found) error {
	if len(found.values) == 0 {
		return nil
	}
	c, err := r.newCutting(ctx, r.file, r.definition.Columns, found.Selector())
	if err != nil {
		return err
	}
	c.Job = r.Job

	return r.Engine.With(ctx, func(s *engine.Session) error {
		if _, err := c.pick(ctx, s); err != nil {
			return err
		}

		r.changes = nil
		for _, values := range found.values {
			band, err := r.compareBand(ctx, s, c, values.of(found.file), values.columns)
			if err != nil {
				return err
			}
			r.changes = append(r.changes, band)
		}
		return s.Row("SELECT count(DISTINCT n), coalesce(bool_or(moves), false) FROM ("+r.changes.rowsSQL()+")", &r.changed, &r.moves)
	})
}

const compareSQL = `
	FROM (SELECT everywhere.first_row + place AS n, %s
		FROM %s AS new
		JOIN picked ON picked.n = new.c1
		JOIN (FROM %s) AS everywhere USING (g)
		JOIN (FROM %s) AS touched USING (g)
		JOIN %s AS old ON old.file_row_number = touched.first_row + place)
	WHERE %s`

// compareBand reads some columns of the row groups in which a cutting has picked rows.
func (r *revising) compareBand(ctx context.Context, s *engine.Session, c *cutting, newValues string, columns []*schema.Column) (changeBand, error) {
	var touched groupList
	for g, group := range c.parsed.Groups {
		if c.picked[g] > 0 {
			touched.add(g, group)
		}
	}
	oldValues, err := r.Subset(ctx, r.file, c.parsed, touched.groups, counterparts(c.parsed, columns))
	if err != nil {
		return changeBand{}, err
	}

	var list, flags []string
	moves := []string{"false"}
	for i, column := range columns {
		before := "old." + footer.SubsetName(i)
		after := "new." + footer.SubsetName(i+2)
		list = append(list, after+" AS "+valueName(i), engine.DiffersSQL(column, before, after)+" AS "+flagName(i))
		flags = append(flags, flagName(i))
		for _, key := range r.keysOn(column) {
			moves = append(moves, "("+engine.PartitionSQL(key, before)+") IS DISTINCT FROM ("+engine.PartitionSQL(key, after)+")")
		}
	}
	list = append(list, strings.Join(moves, " OR ")+" AS moves")

	path, err := r.TempPath()
	if err != nil {
		return changeBand{}, err
	}
	everywhere := allOf(c.parsed)
	anyDiffers := "list_contains([" + strings.Join(flags, ", ") + "], true)" // a thousand ORs would nest too deep
	query := fmt.Sprintf(compareSQL, strings.Join(list, ", "), newValues, everywhere.tableSQL(), touched.tableSQL(), readSQL(oldValues), anyDiffers)
	return changeBand{columns: columns, table: readSQL(path)}, s.Spool(query, path)
}

func (r *revising) keysOn(column *schema.Column) []partitioning.Key {
	return slices.DeleteFunc(partitioning.KeysOf(r.definition), func(key partitioning.Key) bool { return key.ColumnId != column.Id })
}

func counterparts(parsed *footer.Footer, columns []*schema.Column) []*schema.Column {
	inFile := make([]*schema.Column, len(columns))
	for i, c := range columns {
		inFile[i] = footer.Counterpart(parsed.Columns, c)
	}
	return inFile
}

func (r *revising) rewrite(ctx context.Context) (revision Revision, err error) {
	revision.Changed = r.changed
	switch r.changed {
	case 0:
		return revision, nil
	case r.file.Rows:
		revision.After, err = r.withNewValues(ctx, r.file, r.changes)
	default:
		err = r.rewriteSome(ctx, &revision)
	}
	if err != nil {
		return Revision{}, err
	}

	if err := r.CheckNotNull(ctx, revision.After, r.definition.Columns); err != nil {
		return Revision{}, err
	}
	if r.moves {
		revision.After, err = r.Split(ctx, revision.After, r.definition)
	}
	return revision, err
}

// rewriteSome makes After out of Before, so that the two share the columns that have not changed.
func (r *revising) rewriteSome(ctx context.Context, revision *Revision) error {
	changedRows := "SELECT DISTINCT n FROM (" + r.changes.rowsSQL() + ")"
	pick := func(*engine.Session, string, string) (string, error) { return changedRows, nil }
	cut, err := r.Cut(ctx, r.file, r.definition.Columns, Selector{Pick: pick, OnlyPicked: !r.moves, inOrder: true})
	if err != nil {
		return err
	}
	revision.Before = cut.Removed

	ranks, err := r.ranksSQL(ctx, changedRows, cut.emptied)
	if err != nil {
		return err
	}
	var first int64
	for _, before := range cut.Removed {
		renumbered, err := r.renumber(ctx, ranks, first, before.Rows)
		if err != nil {
			return err
		}
		after, err := r.withNewValues(ctx, before, renumbered)
		if err != nil {
			return err
		}
		revision.After = append(revision.After, after...)
		first += before.Rows
	}

	if r.moves {
		revision.Rest = cut.Kept
		return nil
	}
	revision.InPlace = true
	revision.Rest, err = r.withNewValues(ctx, r.file, r.changes)
	return err
}

// ranksSQL is a query for each changed row's number in the file, n, and its rank among the rows that a cut has removed.
func (r *revising) ranksSQL(ctx context.Context, changedRows string, emptied []int) (string, error) {
	parsed, err := r.Footer(ctx, r.file)
	if err != nil {
		return "", err
	}

	first := []string{"-1"}
	for _, g := range emptied {
		first = append(first, strconv.Itoa(g))
	}
	all := allOf(parsed)
	const ranks = "SELECT n, row_number() OVER (ORDER BY g NOT IN (%s), n) - 1 AS rank FROM (%s) ASOF JOIN %s ON n >= first_row"
	return fmt.Sprintf(ranks, strings.Join(first, ", "), changedRows, all.tableSQL()), nil
}

// renumber returns the changes to some of the removed rows, by their numbers among those.
func (r *revising) renumber(ctx context.Context, ranks string, first, count int64) (changes, error) {
	renumbered := slices.Clone(r.changes)
	for i, b := range r.changes {
		path, err := r.TempPath()
		if err != nil {
			return nil, err
		}
		const within = "SELECT b.* REPLACE (rank - %[1]d AS n) FROM %[3]s AS b JOIN (%[4]s) USING (n) WHERE rank >= %[1]d AND rank < %[2]d"
		query := fmt.Sprintf(within, first, first+count, b.table, ranks)
		if err := r.Engine.With(ctx, func(s *engine.Session) error { return s.Spool(query, path) }); err != nil {
			return nil, err
		}
		renumbered[i].table = readSQL(path)
	}
	return renumbered, nil
}

// withNewValues also gives the new files what still holds of the old one's partition.
func (r *revising) withNewValues(ctx context.Context, f *File, changes changes) ([]*File, error) {
	files, err := r.replaceValues(ctx, f, r.definition.Columns, changes)
	if err != nil {
		return nil, err
	}

	partition := slices.DeleteFunc(slices.Clone(f.Partition), func(value *records.PartitionValue) bool {
		isCurrent := slices.ContainsFunc(r.definition.PartitionBy, func(key *records.PartitionKey) bool { return partitioning.SameKey(key, value.Key) })
		isKnownToHold := isCurrent && !r.moves
		return changes.has(value.Key.ColumnId) && !isKnownToHold
	})
	for _, made := range files {
		made.Partition = partition
	}
	return files, nil
}
