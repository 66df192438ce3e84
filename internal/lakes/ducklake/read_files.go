package ducklake

import (
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (r *reader) readFiles() error {
	var id int64
	var f fileRow
	var encrypted, anyEncrypted bool
	query := "SELECT " + lifeColumns + ", table_id, data_file_id, record_count, file_size_bytes, " + pathColumns +
		", mapping_id, partial_max, partition_id, coalesce(encryption_key, '') <> '' FROM @data_file ORDER BY file_order, data_file_id"
	into := []any{&f.Begin, &f.End, &id, &f.id, &f.rows, &f.size, &f.path.text, &f.path.relative, &f.mapping, &f.partialMax, &f.partitioning, &encrypted}
	err := r.each(query, into, func() {
		anyEncrypted = anyEncrypted || encrypted
		r.files[f.id] = new(f)
		t := r.table(id)
		t.files = append(t.files, r.files[f.id])
	})
	if err != nil {
		return err
	}

	if anyEncrypted {
		return errEncrypted
	}
	return nil
}

// eachOfFile is each for a query whose first column is a file's id. It passes over rows about a file
// that has gone with its snapshots.
func (r *reader) eachOfFile(query string, into []any, visit func(*fileRow)) error {
	var id int64
	return r.each(query, append([]any{&id}, into...), func() {
		if f := r.files[id]; f != nil {
			visit(f)
		}
	})
}

func (r *reader) readDeleteFiles() error {
	var d deleteFileRow
	query := "SELECT data_file_id, " + lifeColumns + ", " + pathColumns + ", lower(coalesce(format, 'parquet')) FROM @delete_file ORDER BY delete_file_id"
	into := []any{&d.Begin, &d.End, &d.path.text, &d.path.relative, &d.format}
	return r.eachOfFile(query, into, func(f *fileRow) { f.deleteFiles = append(f.deleteFiles, d) })
}

func (r *reader) readNaNs() error {
	var column int64
	var hasNaN bool
	query := "SELECT data_file_id, column_id, contains_nan FROM @file_column_stats WHERE contains_nan IS NOT NULL"
	return r.eachOfFile(query, []any{&column, &hasNaN}, func(f *fileRow) {
		if f.hasNaN == nil {
			f.hasNaN = map[int64]bool{}
		}
		f.hasNaN[column] = hasNaN
	})
}

func (r *reader) readPartitionValues() error {
	var position int
	var value *string
	query := "SELECT data_file_id, partition_key_index, partition_value FROM @file_partition_value"
	return r.eachOfFile(query, []any{&position, &value}, func(f *fileRow) {
		if f.partition == nil {
			f.partition = map[int]*string{}
		}
		f.partition[position] = value
	})
}

func (r *reader) readInlinedTables() error {
	var id int64
	var inlined inlinedTable
	var all []*inlinedTable
	// The snapshot whose columns it has is where its table took that schema version, or else any that had it.
	query := `SELECT table_id, table_name, coalesce(
			(SELECT max(begin_snapshot) FROM @schema_versions v WHERE v.table_id = i.table_id AND v.schema_version <= i.schema_version),
			(SELECT min(snapshot_id) FROM @snapshot s WHERE s.schema_version >= i.schema_version), 0)
		FROM @inlined_data_tables i ORDER BY schema_version`
	err := r.each(query, []any{&id, &inlined.name, &inlined.snapshot}, func() {
		found := new(inlined)
		all = append(all, found)
		t := r.table(id)
		t.inlined = append(t.inlined, found)
	})
	if err != nil {
		return err
	}

	for _, found := range all {
		if err := r.readBatches(found); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readBatches(inlined *inlinedTable) error {
	if !slices.Contains(r.stored, inlined.name) {
		return fault.Invalid.Errorf("its table %s, of inlined rows, is missing", inlined.name)
	}

	var batch inlinedBatch
	query := "SELECT " + lifeColumns + ", count(*) FROM " + inlined.sql(r.database) + " GROUP BY ALL ORDER BY 1"
	return r.session.Each(query, nil, []any{&batch.Begin, &batch.End, &batch.rows}, func() error {
		inlined.batches = append(inlined.batches, batch)
		return nil
	})
}

func (r *reader) readInlinedDeletes() error {
	for id := range r.tables {
		name := fmt.Sprint("inlined_delete_", id)
		if !slices.Contains(r.stored, "ducklake_"+name) {
			continue
		}

		var position, snapshot int64
		err := r.eachOfFile("SELECT file_id, row_id, begin_snapshot FROM @"+name, []any{&position, &snapshot}, func(f *fileRow) {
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

// sql names the table in a query.
func (t *inlinedTable) sql(database string) string {
	return names.Identifier(database) + ".main." + names.Identifier(t.name)
}
