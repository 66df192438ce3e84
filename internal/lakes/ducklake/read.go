package ducklake

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/spec"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// reader runs queries on a catalog that is attached, and fills metadata.
type reader struct {
	*metadata
	ctx     context.Context
	session *engine.Session
	catalog *catalogCopy
}

var (
	lifeColumns  = fmt.Sprintf("begin_snapshot, coalesce(end_snapshot, %d)", int64(lakes.Open))
	errEncrypted = fault.Invalid.Errorf("it is encrypted, and a mount serves plain Parquet; copy its tables to a DuckLake without ENCRYPTED, and import that")
)

const pathColumns = "coalesce(path, ''), coalesce(path_is_relative, true)"

func readMetadata(ctx context.Context, catalog *catalogCopy) (m *metadata, err error) {
	err = catalog.with(ctx, func(session *engine.Session) error {
		m = &metadata{
			tables:      map[int64]*tableRows{},
			comments:    map[int64][]commentRow{},
			mappings:    map[int64][]*mappingRow{},
			mayHaveRows: map[string]bool{},
		}
		return (&reader{metadata: m, ctx: ctx, session: session, catalog: catalog}).readAll()
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (r *reader) readAll() error {
	steps := []func() error{
		r.checkIsCatalog, r.readSettings, r.readSnapshots,
		r.readSchemas, r.readTableNames, r.readViews, r.readComments, r.countMacros,
		r.readColumns, r.readPartitionings, r.readMappings,
		r.checkNoFileIsEncrypted, r.readInlinedTables,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}

	if len(r.snapshots) == 0 || len(r.schemas) == 0 {
		return fault.Invalid.Errorf("it has no snapshot, or no schema")
	}
	return nil
}

// each runs a query in which @ stands for the start of a table's name.
func (r *reader) each(query string, into []any, visit func()) error {
	return r.eachAsWritten(strings.ReplaceAll(query, "@", names.Identifier(r.catalog.database)+".main.ducklake_"), into, visit)
}

func (r *reader) eachAsWritten(query string, into []any, visit func()) error {
	err := r.session.Each(query, nil, into, func() error {
		visit()
		return nil
	})
	return r.catalog.blame(r.ctx, "the DuckLake's catalog is damaged", err)
}

func (r *reader) table(id int64) *tableRows {
	if r.tables[id] == nil {
		r.tables[id] = &tableRows{id: id}
	}
	return r.tables[id]
}

func (r *reader) checkIsCatalog() error {
	var name string
	var rowsWritten int64 // DuckDB calls it an estimate, since it counts deleted rows too
	inDatabase := " AND database_name = " + names.Literal(r.catalog.database)
	query := "SELECT table_name, estimated_size FROM duckdb_tables() WHERE schema_name = 'main'" + inDatabase
	err := r.eachAsWritten(query, []any{&name, &rowsWritten}, func() { r.mayHaveRows[name] = rowsWritten > 0 })
	if err != nil {
		return err
	}
	if _, exists := r.mayHaveRows["ducklake_metadata"]; !exists {
		return fault.Invalid.Errorf("it is a DuckDB database, but not a DuckLake catalog: it has no table ducklake_metadata")
	}

	views, err := r.session.Strings("SELECT view_name FROM duckdb_views() WHERE NOT internal AND starts_with(view_name, 'ducklake_')" + inDatabase)
	if err != nil {
		return err
	}
	if len(views) > 0 { // a view could read whatever the engine can
		return fault.Invalid.Errorf("it has a view, %s, where a DuckLake catalog has only tables", strings.Join(views, ", "))
	}
	return nil
}

func (r *reader) readSettings() error {
	var key, value string
	settings := map[string]string{}
	query := `SELECT "key", "value" FROM @metadata WHERE "key" IN ('version', 'encrypted', 'data_path')`
	err := r.each(query, []any{&key, &value}, func() { settings[key] = value })
	if err != nil {
		return err
	}

	if settings["version"] != spec.Version {
		return fault.Invalid.Errorf("it is in DuckLake format %s, and rlfs reads only format %s; for an older one, attach it with DuckDB 1.5 and AUTOMATIC_MIGRATION, and for a newer one copy its tables to a lake of format %[2]s",
			cmp.Or(settings["version"], "unknown"), spec.Version)
	}
	if strings.EqualFold(settings["encrypted"], "true") {
		return errEncrypted
	}
	r.dataPath = settings["data_path"]
	return nil
}

func (r *reader) checkNoFileIsEncrypted() error {
	var encrypted int64
	err := r.each("SELECT count(*) FROM @data_file WHERE encryption_key <> ''", []any{&encrypted}, func() {})
	if err != nil {
		return err
	}
	if encrypted > 0 {
		return errEncrypted
	}
	return nil
}

func (r *reader) readSnapshots() error {
	var v lakes.Version
	query := `SELECT snapshot_id, epoch_us(snapshot_time::TIMESTAMPTZ), coalesce(author, ''), coalesce(commit_message, '')
		FROM @snapshot LEFT JOIN @snapshot_changes USING (snapshot_id) ORDER BY 1`
	return r.each(query, []any{&v.ID, &v.Micros, &v.Author, &v.Message}, func() { r.snapshots = append(r.snapshots, v) })
}

func (r *reader) readSchemas() error {
	var s schemaRow
	query := "SELECT " + lifeColumns + ", schema_id, coalesce(schema_uuid::VARCHAR, ''), schema_name, " + pathColumns + " FROM @schema ORDER BY schema_id"
	into := []any{&s.Begin, &s.End, &s.id, &s.uuid, &s.name, &s.path.text, &s.path.relative}
	return r.each(query, into, func() { r.schemas = append(r.schemas, s) })
}

func (r *reader) readTableNames() error {
	var id int64
	var n nameRow
	query := "SELECT " + lifeColumns + ", table_id, schema_id, table_name, " + pathColumns + " FROM @table ORDER BY begin_snapshot"
	into := []any{&n.Begin, &n.End, &id, &n.schema, &n.name, &n.path.text, &n.path.relative}
	return r.each(query, into, func() {
		t := r.table(id)
		t.names = append(t.names, n)
	})
}

func (r *reader) readViews() error {
	var v viewRow
	var aliases string
	query := "SELECT " + lifeColumns + `, view_id, schema_id, view_name, "sql", coalesce(column_aliases, '') FROM @view ORDER BY view_id`
	return r.each(query, []any{&v.Begin, &v.End, &v.id, &v.schema, &v.name, &v.sql, &aliases}, func() {
		v.columnNames, _ = names.Split(aliases, ',') // none if it is empty
		v.sql = strings.ReplaceAll(v.sql, "{DUCKLAKE_CATALOG}.", "")
		r.views = append(r.views, v)
	})
}

func (r *reader) readComments() error {
	var id int64
	var c commentRow
	query := "SELECT " + lifeColumns + `, object_id, coalesce("value", '') FROM @tag WHERE "key" = 'comment'`
	err := r.each(query, []any{&c.Begin, &c.End, &id, &c.text}, func() { r.comments[id] = append(r.comments[id], c) })
	if err != nil {
		return err
	}

	query = "SELECT " + lifeColumns + `, table_id, column_id, coalesce("value", '') FROM @column_tag WHERE "key" = 'comment'`
	return r.each(query, []any{&c.Begin, &c.End, &id, &c.column, &c.text}, func() {
		t := r.table(id)
		t.columnComments = append(t.columnComments, c)
	})
}

func (r *reader) countMacros() error {
	return r.each("SELECT count(*) FROM @macro WHERE end_snapshot IS NULL", []any{&r.macros}, func() {})
}

func (r *reader) readColumns() error {
	var id int64
	var c columnRow
	// The text NULL is how a default of NULL is written.
	query := "SELECT " + lifeColumns + `, table_id, column_id, coalesce(parent_column, -1), column_name, column_type, initial_default,
		nullif(default_value, 'NULL'), coalesce(nulls_allowed, true), coalesce(default_value_type = 'expression', false)
		FROM @column ORDER BY column_order, column_id`
	into := []any{&c.Begin, &c.End, &id, &c.id, &c.parent, &c.name, &c.kind, &c.initialDefault, &c.laterDefault, &c.nullsAllowed, &c.defaultIsExpression}
	return r.each(query, into, func() {
		t := r.table(id)
		t.columns = append(t.columns, c)
	})
}

func (r *reader) readPartitionings() error {
	var id int64
	var p partitioningRow
	var key keyRow
	query := "SELECT " + lifeColumns + `, table_id, partition_id, column_id, "transform"
		FROM @partition_info JOIN @partition_column USING (partition_id, table_id) ORDER BY partition_id, partition_key_index`
	return r.each(query, []any{&p.Begin, &p.End, &id, &p.id, &key.column, &key.transform}, func() {
		t := r.table(id)
		if n := len(t.partitionings); n == 0 || t.partitionings[n-1].id != p.id {
			t.partitionings = append(t.partitionings, p)
		}
		last := &t.partitionings[len(t.partitionings)-1]
		last.keys = append(last.keys, key)
	})
}

func (r *reader) readMappings() error {
	type place struct{ mapping, column int64 }
	var m mappingRow
	var mapping, id, parent int64
	byPlace := map[place]*mappingRow{}
	query := `SELECT mapping_id, column_id, coalesce(parent_column, -1), source_name, target_field_id, coalesce(is_partition, false)
		FROM @name_mapping ORDER BY mapping_id, column_id`
	return r.each(query, []any{&mapping, &id, &parent, &m.source, &m.target, &m.isPartition}, func() {
		node := new(m)
		if holder := byPlace[place{mapping, parent}]; holder != nil {
			holder.children = append(holder.children, node)
		} else {
			r.mappings[mapping] = append(r.mappings[mapping], node)
		}
		byPlace[place{mapping, id}] = node
	})
}
