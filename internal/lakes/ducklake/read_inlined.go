package ducklake

import (
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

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
	mayHaveRows, exists := r.mayHaveRows[inlined.name]
	if !exists {
		return fault.Invalid.Errorf("its table %s, of inlined rows, is missing", inlined.name)
	}
	if !mayHaveRows {
		return nil
	}

	var batch inlinedBatch
	query := "SELECT " + lifeColumns + ", count(*) FROM " + inlined.sql(r.catalog.database) + " GROUP BY ALL ORDER BY 1"
	return r.eachAsWritten(query, []any{&batch.Begin, &batch.End, &batch.rows}, func() {
		inlined.batches = append(inlined.batches, batch)
	})
}

// sql names the table in a query.
func (t *inlinedTable) sql(database string) string {
	return names.Identifier(database) + ".main." + names.Identifier(t.name)
}
