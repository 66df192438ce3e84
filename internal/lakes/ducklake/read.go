package ducklake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// reader runs queries against a catalog, and stops at its first error.
type reader struct {
	*Catalog
	session *engine.Session
	prefix  string
	err     error
	files   map[int64]*DataFile
}

// life selects a row's Life.
var life = fmt.Sprintf("begin_snapshot, coalesce(end_snapshot, %d)", int64(Open))

// each runs a query in which @ stands for the start of a table's name.
func (r *reader) each(query string, into []any, visit func()) {
	if r.err == nil {
		r.err = r.session.Each(strings.ReplaceAll(query, "@", r.prefix), nil, into, func() error { visit(); return r.err })
	}
}

func (r *reader) table(id int64) *Table {
	if r.Tables[id] == nil {
		r.Tables[id] = &Table{ID: id}
	}
	return r.Tables[id]
}

// Read reads the catalog that is attached as a database.
func Read(s *engine.Session, database string) (*Catalog, error) {
	r := &reader{
		Catalog: &Catalog{Tables: map[int64]*Table{}, Comments: map[int64][]Comment{}, Mappings: map[int64][]*Mapping{}},
		session: s, prefix: names.Identifier(database) + ".main.ducklake_", files: map[int64]*DataFile{},
	}
	tables, err := s.Strings("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main' AND database_name = " + names.Literal(database))
	if err != nil {
		return nil, err
	}
	if !slices.Contains(tables, "ducklake_metadata") {
		return nil, fault.Invalid.Errorf("it is a DuckDB database, but not a DuckLake catalog: it has no table ducklake_metadata")
	}
	views, err := s.Strings("SELECT view_name FROM duckdb_views() WHERE NOT internal AND starts_with(view_name, 'ducklake_') AND database_name = " + names.Literal(database))
	if err != nil || len(views) > 0 { // a view could read whatever the engine can
		return nil, cmp.Or(err, fault.Invalid.Errorf("it has a view, %s, where a DuckLake catalog has only tables", strings.Join(views, ", ")))
	}
	if err := r.readSettings(); err != nil {
		return nil, err
	}
	r.readNames()
	r.readColumns()
	r.readFiles()
	r.readMappings()
	r.readInlined(database, tables)
	if r.err == nil && (len(r.Snapshots) == 0 || len(r.Schemas) == 0) {
		r.err = fault.Invalid.Errorf("it has no snapshot, or no schema")
	}
	return r.Catalog, r.err
}

func (r *reader) readSettings() error {
	var key, value string
	settings := map[string]string{}
	r.each(`SELECT "key", "value" FROM @metadata WHERE "key" IN ('version', 'encrypted', 'data_path')`, []any{&key, &value}, func() { settings[key] = value })
	switch r.DataPath = settings["data_path"]; {
	case r.err != nil:
		return r.err
	case settings["version"] != Version:
		return fault.Invalid.Errorf("it is in DuckLake format %s, and rlfs reads only format %s; for an older one, attach it with DuckDB 1.5 and AUTOMATIC_MIGRATION, and for a newer one copy its tables to a lake of format %[2]s",
			cmp.Or(settings["version"], "unknown"), Version)
	case strings.EqualFold(settings["encrypted"], "true"):
		return errEncrypted
	}
	return nil
}

var errEncrypted = fault.Invalid.Errorf("it is encrypted, and a mount serves plain Parquet; copy its tables to a DuckLake without ENCRYPTED, and import that")

const pathColumns = "coalesce(path, ''), coalesce(path_is_relative, true)"

func (r *reader) readNames() {
	var snapshot Snapshot
	r.each("SELECT snapshot_id, epoch_us(snapshot_time), coalesce(author, ''), coalesce(commit_message, '') FROM @snapshot LEFT JOIN @snapshot_changes USING (snapshot_id) ORDER BY 1",
		[]any{&snapshot.ID, &snapshot.Micros, &snapshot.Author, &snapshot.Message}, func() { r.Snapshots = append(r.Snapshots, snapshot) })
	var s Schema
	r.each("SELECT "+life+", schema_id, coalesce(schema_uuid::VARCHAR, ''), schema_name, "+pathColumns+" FROM @schema ORDER BY schema_id",
		[]any{&s.Begin, &s.End, &s.ID, &s.UUID, &s.Name, &s.Path.Text, &s.Path.Relative}, func() { r.Schemas = append(r.Schemas, s) })
	var id int64
	var t TableName
	r.each("SELECT "+life+", table_id, schema_id, table_name, "+pathColumns+" FROM @table ORDER BY begin_snapshot",
		[]any{&t.Begin, &t.End, &id, &t.Schema, &t.Name, &t.Path.Text, &t.Path.Relative}, func() { r.table(id).Names = append(r.table(id).Names, t) })
	var v View
	var aliases string
	r.each("SELECT "+life+`, view_id, schema_id, view_name, coalesce(dialect, ''), "sql", coalesce(column_aliases, '') FROM @view ORDER BY view_id`,
		[]any{&v.Begin, &v.End, &v.ID, &v.Schema, &v.Name, &v.Dialect, &v.SQL, &aliases}, func() {
			v.ColumnNames, _ = names.Split(aliases, ',') // none if it is empty
			v.SQL = strings.ReplaceAll(v.SQL, "{DUCKLAKE_CATALOG}.", "")
			r.Views = append(r.Views, v)
		})
	var c Comment
	r.each("SELECT "+life+`, object_id, coalesce("value", '') FROM @tag WHERE "key" = 'comment'`, []any{&c.Begin, &c.End, &id, &c.Text},
		func() { r.Comments[id] = append(r.Comments[id], c) })
	r.each("SELECT "+life+`, table_id, column_id, coalesce("value", '') FROM @column_tag WHERE "key" = 'comment'`, []any{&c.Begin, &c.End, &id, &c.Column, &c.Text},
		func() { r.table(id).ColumnComments = append(r.table(id).ColumnComments, c) })
	r.each("SELECT count(*) FROM @macro WHERE end_snapshot IS NULL", []any{&r.Macros}, func() {})
}

func (r *reader) readColumns() {
	var id int64
	var c Column
	// The text NULL is how a default of NULL is written.
	r.each("SELECT "+life+`, table_id, column_id, column_order, coalesce(parent_column, -1), column_name, column_type, initial_default,
			nullif(default_value, 'NULL'), coalesce(nulls_allowed, true), coalesce(default_value_type = 'expression', false) FROM @column ORDER BY column_order, column_id`,
		[]any{&c.Begin, &c.End, &id, &c.ID, &c.Order, &c.Parent, &c.Name, &c.Type, &c.InitialDefault, &c.Default, &c.NullsAllowed, &c.DefaultIsExpression},
		func() { r.table(id).Columns = append(r.table(id).Columns, c) })
	var p Partitioning
	var key PartitionKey
	r.each("SELECT "+life+`, table_id, partition_id, column_id, "transform" FROM @partition_info JOIN @partition_column USING (partition_id, table_id) ORDER BY partition_id, partition_key_index`,
		[]any{&p.Begin, &p.End, &id, &p.ID, &key.Column, &key.Transform}, func() {
			t := r.table(id)
			if n := len(t.Partitionings); n == 0 || t.Partitionings[n-1].ID != p.ID {
				t.Partitionings = append(t.Partitionings, p)
			}
			last := &t.Partitionings[len(t.Partitionings)-1]
			last.Keys = append(last.Keys, key)
		})
}

func (r *reader) readFiles() {
	var id int64
	var f DataFile
	var encrypted, anyEncrypted bool
	r.each("SELECT "+life+", table_id, data_file_id, record_count, file_size_bytes, "+pathColumns+", mapping_id, partial_max, partition_id, coalesce(encryption_key, '') <> '' FROM @data_file ORDER BY file_order, data_file_id",
		[]any{&f.Begin, &f.End, &id, &f.ID, &f.Rows, &f.Size, &f.Path.Text, &f.Path.Relative, &f.Mapping, &f.PartialMax, &f.Partitioning, &encrypted}, func() {
			r.files[f.ID], anyEncrypted = new(f), anyEncrypted || encrypted
			r.table(id).Files = append(r.table(id).Files, r.files[f.ID])
		})
	if r.err == nil && anyEncrypted {
		r.err = errEncrypted
	}
	var d DeleteFile
	r.each("SELECT "+life+", data_file_id, "+pathColumns+", lower(coalesce(format, 'parquet')) FROM @delete_file ORDER BY delete_file_id",
		[]any{&d.Begin, &d.End, &id, &d.Path.Text, &d.Path.Relative, &d.Format}, r.onFile(&id, func(f *DataFile) { f.DeleteFiles = append(f.DeleteFiles, d) }))
	var column int64
	var hasNaN bool
	r.each("SELECT data_file_id, column_id, contains_nan FROM @file_column_stats WHERE contains_nan IS NOT NULL", []any{&id, &column, &hasNaN}, r.onFile(&id, func(f *DataFile) {
		if f.HasNaN == nil {
			f.HasNaN = map[int64]bool{}
		}
		f.HasNaN[column] = hasNaN
	}))
	var position int
	var value *string
	r.each("SELECT data_file_id, partition_key_index, partition_value FROM @file_partition_value", []any{&id, &position, &value}, r.onFile(&id, func(f *DataFile) {
		if f.Partition == nil {
			f.Partition = map[int]*string{}
		}
		f.Partition[position] = value
	}))
}

// onFile passes over rows about a file that has gone with its snapshots.
func (r *reader) onFile(id *int64, visit func(*DataFile)) func() {
	return func() {
		if f := r.files[*id]; f != nil {
			visit(f)
		}
	}
}

func (r *reader) readMappings() {
	var m Mapping
	var mapping, id, parent int64
	byID := map[[2]int64]*Mapping{}
	r.each("SELECT mapping_id, column_id, coalesce(parent_column, -1), source_name, target_field_id, coalesce(is_partition, false) FROM @name_mapping ORDER BY mapping_id, column_id",
		[]any{&mapping, &id, &parent, &m.Source, &m.Target, &m.IsPartition}, func() {
			node := new(m)
			if holder := byID[[2]int64{mapping, parent}]; holder != nil {
				holder.Children = append(holder.Children, node)
			} else {
				r.Mappings[mapping] = append(r.Mappings[mapping], node)
			}
			byID[[2]int64{mapping, id}] = node
		})
}

func (r *reader) readInlined(database string, tables []string) {
	var id int64
	var inlined Inlined
	// The snapshot whose columns it has is where its table took that schema version, or else any that had it.
	r.each(`SELECT table_id, table_name, coalesce(
			(SELECT max(begin_snapshot) FROM @schema_versions v WHERE v.table_id = i.table_id AND v.schema_version <= i.schema_version),
			(SELECT min(snapshot_id) FROM @snapshot s WHERE s.schema_version >= i.schema_version), 0) FROM @inlined_data_tables i ORDER BY schema_version`,
		[]any{&id, &inlined.Name, &inlined.Snapshot}, func() {
			if slices.Contains(tables, inlined.Name) {
				r.table(id).Inlined = append(r.table(id).Inlined, inlined)
			} else if r.err == nil {
				r.err = fault.Invalid.Errorf("its table %s, of inlined rows, is missing", inlined.Name)
			}
		})
	for _, t := range r.Tables {
		for i := 0; r.err == nil && i < len(t.Inlined); i++ {
			var batch InlinedBatch
			r.err = r.session.Each("SELECT "+life+", count(*) FROM "+InlinedSQL(database, t.Inlined[i])+" GROUP BY ALL ORDER BY 1", nil, []any{&batch.Begin, &batch.End, &batch.Rows}, func() error {
				t.Inlined[i].Batches = append(t.Inlined[i].Batches, batch)
				return nil
			})
		}
		if name := fmt.Sprint("inlined_delete_", t.ID); slices.Contains(tables, "ducklake_"+name) {
			var d Deletion
			r.each("SELECT file_id, row_id, begin_snapshot FROM @"+name, []any{&id, &d.Position, &d.Snapshot}, r.onFile(&id, func(f *DataFile) { f.InlinedDeletes = append(f.InlinedDeletes, d) }))
		}
	}
}

// InlinedSQL names a table of inlined rows.
func InlinedSQL(database string, inlined Inlined) string {
	return names.Identifier(database) + ".main." + names.Identifier(inlined.Name)
}
