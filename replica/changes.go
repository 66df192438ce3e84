package replica

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// delta is the rows that have changed, as queries in the replica's columns.
type delta struct {
	inserted, deleted []string
	// dirs hold the local copies of the files that the queries read.
	dirs []string
}

func (d *delta) removeCopies() {
	for _, dir := range d.dirs {
		_ = os.RemoveAll(dir) // what stays goes with the process
	}
}

// applyChanges moves the replica from its watermark to the table's state.
func (s *syncer) applyChanges() error {
	alters, err := s.alters()
	if err != nil {
		return err
	}

	d := &delta{}
	defer d.removeCopies()
	for i, part := range s.table.Parts {
		if err := s.gather(d, part, s.replica.mark.Parts[i]); err != nil {
			return fromLake(err)
		}
	}

	if len(alters) > 0 { // DuckDB refuses to alter a table that has an index
		if err := s.replica.setIndexes(s.session, nil); err != nil {
			return err
		}
	}

	next := markOf(s.table.Table)
	next.Indexes = s.replica.mark.Indexes
	next.Doubtful = s.replica.mark.Doubtful
	next.Churn = s.replica.mark.Churn + s.report.Sync.RowsInserted + s.report.Sync.RowsDeleted
	if err := s.commit(alters, d, next); err != nil {
		s.session.Rollback()
		return err
	}

	s.replica.mark = next
	s.pool.counters.syncs.Add(1)
	return nil
}

// commit changes the columns, the rows and the watermark in one transaction. If it fails, the caller must roll back.
func (s *syncer) commit(alters []string, d *delta, next *watermark) error {
	opening := append([]string{"BEGIN"}, alters...)
	if err := s.session.Exec(strings.Join(opening, "; ")); err != nil {
		return err
	}
	if err := s.applyRows(d); err != nil {
		return err
	}
	if err := s.replica.writeMark(s.session, next); err != nil {
		return err
	}
	return s.session.Exec("COMMIT")
}

// gather adds one root's changes to a delta.
func (s *syncer) gather(d *delta, part snapshots.Part, mark partMark) error {
	if mark.Since == part.State.Since {
		return nil
	}

	// If the mark's snapshot has expired, checkContinues has found the table the same at the oldest that is kept.
	changes, err := part.ChangesAfter(s.ctx, mark.Snapshot)
	if err != nil {
		return err
	}

	regained, err := part.RegainedColumn(s.ctx, changes.After)
	if err != nil {
		return err
	}
	if regained { // the deleted rows lack a value that the replica's have, and could be taken for others
		return errUnusable
	}

	bytes := s.reportChanges(changes)
	if bytes > part.State.Bytes+loadBytes { // reading the table is less work
		return errUnusable
	}

	inserted, err := s.changedRows(d, part, changes.Inserted)
	if err != nil {
		return err
	}
	deleted, err := s.changedRows(d, part, changes.Deleted)
	if err != nil {
		return err
	}
	d.inserted = append(d.inserted, inserted...)
	d.deleted = append(d.deleted, deleted...)
	return nil
}

// reportChanges adds some changes to the report, and returns the bytes of their files.
func (s *syncer) reportChanges(changes snapshots.PartChanges) (bytes int64) {
	result := s.report.Sync
	commits := map[int64]bool{}

	for _, file := range changes.Inserted {
		commits[file.Snapshot] = true
		bytes += file.Size
		result.RowsInserted += file.Rows
	}
	for _, file := range changes.Deleted {
		commits[file.Snapshot] = true
		bytes += file.Size
		result.RowsDeleted += file.Rows
	}

	result.ChangesApplied += int64(len(commits))
	return bytes
}

// changedRows copies changed files to the disk, and returns queries for their rows in the part's present columns.
func (s *syncer) changedRows(d *delta, part snapshots.Part, files []catalog.ChangedFile) (queries []string, err error) {
	byDefinition := map[int64][]catalog.Entry{}
	for _, file := range files {
		byDefinition[file.Definition] = append(byDefinition[file.Definition], file.Entry)
	}

	for _, definition := range slices.Sorted(maps.Keys(byDefinition)) {
		then, err := part.Root.Definition(s.ctx, part.State.ID, definition)
		if err != nil {
			return nil, err
		}

		dir := s.home.scratch.Name()
		d.dirs = append(d.dirs, dir)
		paths, err := s.fetch(part, byDefinition[definition], dir)
		if err != nil {
			return nil, err
		}
		queries = append(queries, convertedSQL(paths, then.Columns, part.Definition.Columns))
	}
	return queries, nil
}

// convertedSQL is a query that reads files which have earlier columns, and gives their rows in the present ones.
func convertedSQL(paths []string, earlier, present []*schema.Column) string {
	list := make([]string, len(present))
	for i, c := range present {
		from := footer.Counterpart(earlier, c)
		position := 0 // a column that the files lack gets its default, so any position will do
		if from != nil {
			position = slices.Index(earlier, from)
		}

		value := asForOlderRows.SQL(footer.SubsetName(position), from, c)
		list[i] = "CAST(" + value + " AS " + engine.ReadType(c) + ")"
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + engine.ReadSQL(paths) + engine.ByPosition(len(earlier))
}
