package ducklake

import (
	"fmt"

	"github.com/rlfs/rlfs/internal/lakes"
)

// fileEvents has, for a table and a snapshot, the rows inserted and deleted, and the files added and removed.
// The rows that a file has lost are taken back when it ends, since all its rows count as deleted then.
const fileEvents = `SELECT table_id, begin_snapshot, record_count, 0, 1, 0 FROM @data_file
	UNION ALL SELECT table_id, end_snapshot, 0, record_count, 0, 1 FROM @data_file
	UNION ALL SELECT table_id, begin_snapshot, 0, delete_count, 0, 0 FROM @delete_file
	UNION ALL SELECT f.table_id, least(d.end_snapshot, f.end_snapshot), 0, -delete_count, 0, 0
		FROM @delete_file d JOIN @data_file f USING (data_file_id)`

// inlinedDeleteEvents is fileEvents for one table's inlined deletes.
const inlinedDeleteEvents = `SELECT %[1]d, unnest([d.begin_snapshot, f.end_snapshot]), 0, unnest([1, -1]), 0, 0
	FROM %[2]s d JOIN @data_file f ON f.data_file_id = d.file_id`

// readCounts adds to the changes what the lives of files and of inlined rows tell.
func (r *historyReader) readCounts() error {
	if err := r.countEvents(fileEvents); err != nil {
		return err
	}
	for _, t := range r.tables {
		if err := r.countInlined(t); err != nil {
			return err
		}
	}
	return r.forgetRewrittenCounts()
}

func (r *historyReader) countInlined(t *tableRows) error {
	for _, inlined := range t.inlined {
		for _, batch := range inlined.batches {
			r.count(batch.Begin, lakes.Change{Table: t.id, RowsInserted: batch.rows})
			r.count(batch.End, lakes.Change{Table: t.id, RowsDeleted: batch.rows})
		}
	}

	name, exists := r.inlinedDeletesOf(t.id)
	if !exists {
		return nil
	}
	return r.countEvents(fmt.Sprintf(inlinedDeleteEvents, t.id, name))
}

func (r *historyReader) countEvents(events string) error {
	var snapshot int64
	var c lakes.Change
	query := `SELECT table_id, snapshot, coalesce(sum(inserted)::BIGINT, 0), coalesce(sum(deleted)::BIGINT, 0), sum(added)::BIGINT, sum(removed)::BIGINT
		FROM (` + events + `) AS events(table_id, snapshot, inserted, deleted, added, removed) WHERE snapshot IS NOT NULL GROUP BY ALL`
	into := []any{&c.Table, &snapshot, &c.RowsInserted, &c.RowsDeleted, &c.FilesAdded, &c.FilesRemoved}
	return r.each(query, into, func() { r.count(snapshot, c) })
}

func (r *historyReader) count(snapshot int64, counts lakes.Change) {
	later := r.versions.From(snapshot)
	if len(later) == 0 || later[0].ID != snapshot {
		return
	}

	change := changeOf(&later[0], counts.Table)
	change.RowsInserted += counts.RowsInserted
	change.RowsDeleted += counts.RowsDeleted
	change.FilesAdded += counts.FilesAdded
	change.FilesRemoved += counts.FilesRemoved
}

// forgetRewrittenCounts clears those that the catalog no longer tells. DuckLake folds the inserts or the deletes of
// several snapshots into one file, which it dates from the first, and it forgets files that only expired snapshots had.
func (r *historyReader) forgetRewrittenCounts() error {
	insertsFolded, err := r.readLastFolded("@data_file")
	if err != nil {
		return err
	}
	deletesFolded, err := r.readLastFolded("@delete_file")
	if err != nil {
		return err
	}

	for position, version := range r.versions {
		for i := range version.Changes {
			c := &version.Changes[i]
			if version.KeepsRows {
				c.RowsInserted = 0
				c.RowsDeleted = 0
			}
			if version.ID <= insertsFolded[c.Table] {
				c.RowsInserted = 0
				c.FilesAdded = 0
			}
			if version.ID <= max(deletesFolded[c.Table], r.lastFlush[c.Table]) || c.RowsDeleted < 0 {
				c.RowsDeleted = 0
			}
			if r.followsGap(position) {
				c.RowsDeleted = 0
				c.FilesRemoved = 0
			}
		}
	}
	return nil
}

// readLastFolded returns, by table, the last snapshot that shares a file with earlier ones.
func (r *historyReader) readLastFolded(files string) (map[int64]int64, error) {
	var table, snapshot int64
	last := map[int64]int64{}
	query := "SELECT table_id, max(partial_max) FROM " + files + " WHERE partial_max > begin_snapshot GROUP BY ALL"
	err := r.each(query, []any{&table, &snapshot}, func() { last[table] = snapshot })
	return last, err
}
