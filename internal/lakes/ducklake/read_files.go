package ducklake

import (
	"context"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
)

// fileReader reads the rows about the files that some tables have between two snapshots.
type fileReader struct {
	reader
	tableIDs []int64
	// chosen is the condition that those files meet in the table data_file.
	chosen  string
	byID    map[int64]*fileRow
	byTable map[int64][]*fileRow
}

// readFiles returns, by table, the files that some tables have between the first and the last of some versions.
func (s *Source) readFiles(ctx context.Context, tables []int64, versions lakes.Versions) (map[int64][]*fileRow, error) {
	if len(tables) == 0 || len(versions) == 0 {
		return nil, nil
	}

	ids := make([]string, len(tables))
	for i, id := range tables {
		ids[i] = fmt.Sprint(id)
	}
	chosen := fmt.Sprintf("table_id IN (%s) AND begin_snapshot <= %d AND (end_snapshot IS NULL OR end_snapshot > %d)",
		strings.Join(ids, ", "), versions.Newest(), versions[0].ID)

	var r *fileReader
	err := s.catalog.with(ctx, func(session *engine.Session) error {
		r = &fileReader{
			reader:   reader{metadata: s.metadata, ctx: ctx, session: session, catalog: s.catalog},
			tableIDs: tables,
			chosen:   chosen,
			byID:     map[int64]*fileRow{},
			byTable:  map[int64][]*fileRow{},
		}
		return r.readAll(s.access)
	})
	if err != nil {
		return nil, err
	}
	return r.byTable, nil
}

func (r *fileReader) readAll(access lakes.Access) error {
	var most int
	query := "SELECT coalesce(max(files), 0) FROM (SELECT count(*) AS files FROM @data_file WHERE " + r.chosen + " GROUP BY table_id)"
	if err := r.each(query, []any{&most}, func() {}); err != nil {
		return err
	}
	if !access.IsImport {
		if err := access.CheckFileCount(most); err != nil {
			return err
		}
	}

	for _, step := range []func() error{r.readDataFiles, r.readDeleteFiles, r.readNaNs, r.readPartitionValues, r.readInlinedDeletes} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (r *fileReader) readDataFiles() error {
	var id int64
	var f fileRow
	query := "SELECT " + lifeColumns + ", table_id, data_file_id, record_count, file_size_bytes, " + pathColumns +
		", mapping_id, partial_max, partition_id FROM @data_file WHERE " + r.chosen + " ORDER BY file_order, data_file_id"
	into := []any{&f.Begin, &f.End, &id, &f.id, &f.rows, &f.size, &f.path.text, &f.path.relative, &f.mapping, &f.partialMax, &f.partitioning}
	return r.each(query, into, func() {
		r.byID[f.id] = new(f)
		r.byTable[id] = append(r.byTable[id], r.byID[f.id])
	})
}

// isChosen is the condition that a column has the id of one of the files.
func (r *fileReader) isChosen(column string) string {
	return column + " IN (SELECT data_file_id FROM @data_file WHERE " + r.chosen + ")"
}

// eachOfFile is each for a query whose first column is a file's id. It passes over rows about other files.
func (r *fileReader) eachOfFile(query string, into []any, visit func(*fileRow)) error {
	var id int64
	return r.each(query, append([]any{&id}, into...), func() {
		if f := r.byID[id]; f != nil {
			visit(f)
		}
	})
}

func (r *fileReader) readDeleteFiles() error {
	var d deleteFileRow
	query := "SELECT data_file_id, " + lifeColumns + ", " + pathColumns + ", lower(coalesce(format, 'parquet')) FROM @delete_file WHERE " +
		r.isChosen("data_file_id") + " ORDER BY delete_file_id"
	into := []any{&d.Begin, &d.End, &d.path.text, &d.path.relative, &d.format}
	return r.eachOfFile(query, into, func(f *fileRow) { f.deleteFiles = append(f.deleteFiles, d) })
}

func (r *fileReader) readNaNs() error {
	var column int64
	var hasNaN bool
	query := "SELECT data_file_id, column_id, contains_nan FROM @file_column_stats WHERE contains_nan IS NOT NULL AND " + r.isChosen("data_file_id")
	return r.eachOfFile(query, []any{&column, &hasNaN}, func(f *fileRow) {
		if f.hasNaN == nil {
			f.hasNaN = map[int64]bool{}
		}
		f.hasNaN[column] = hasNaN
	})
}

func (r *fileReader) readPartitionValues() error {
	var position int
	var value *string
	query := "SELECT data_file_id, partition_key_index, partition_value FROM @file_partition_value WHERE " + r.isChosen("data_file_id")
	return r.eachOfFile(query, []any{&position, &value}, func(f *fileRow) {
		if f.partition == nil {
			f.partition = map[int]*string{}
		}
		f.partition[position] = value
	})
}

func (r *fileReader) readInlinedDeletes() error {
	for _, id := range r.tableIDs {
		name, exists := r.inlinedDeletesOf(id)
		if !exists {
			continue
		}

		var position, snapshot int64
		err := r.eachOfFile("SELECT file_id, row_id, begin_snapshot FROM "+name, []any{&position, &snapshot}, func(f *fileRow) {
			if f.inlinedDeletes == nil {
				f.inlinedDeletes = map[int64][]int64{}
			}
			f.inlinedDeletes[snapshot] = append(f.inlinedDeletes[snapshot], position)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inlinedDeletesOf names, for a query, the catalog's table of the small deletes from a table's files, if there are any.
func (m *metadata) inlinedDeletesOf(table int64) (name string, exists bool) {
	name = fmt.Sprint("inlined_delete_", table)
	return "@" + name, m.mayHaveRows["ducklake_"+name]
}
