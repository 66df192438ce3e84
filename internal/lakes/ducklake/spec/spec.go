// Package spec has what DuckLake's format fixes, for both reading and writing its catalogs.
package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Version is the only format that is read and written.
const Version = "1.0"

// layout is the 28 tables of format 1.0, each with its columns. A column without a type is a BIGINT.
var layout = map[string]string{
	"column":                       "column_id, begin_snapshot, end_snapshot, table_id, column_order, column_name VARCHAR, column_type VARCHAR, initial_default VARCHAR, default_value VARCHAR, nulls_allowed BOOLEAN, parent_column, default_value_type VARCHAR, default_value_dialect VARCHAR",
	"column_mapping":               "mapping_id, table_id, type VARCHAR",
	"column_tag":                   "table_id, column_id, begin_snapshot, end_snapshot, key VARCHAR, value VARCHAR",
	"data_file":                    "data_file_id BIGINT PRIMARY KEY, table_id, begin_snapshot, end_snapshot, file_order, path VARCHAR, path_is_relative BOOLEAN, file_format VARCHAR, record_count, file_size_bytes, footer_size, row_id_start, partition_id, encryption_key VARCHAR, mapping_id, partial_max",
	"delete_file":                  "delete_file_id BIGINT PRIMARY KEY, table_id, begin_snapshot, end_snapshot, data_file_id, path VARCHAR, path_is_relative BOOLEAN, format VARCHAR, delete_count, file_size_bytes, footer_size, encryption_key VARCHAR, partial_max",
	"file_column_stats":            "data_file_id, table_id, column_id, column_size_bytes, value_count, null_count, min_value VARCHAR, max_value VARCHAR, contains_nan BOOLEAN, extra_stats VARCHAR",
	"file_partition_value":         "data_file_id, table_id, partition_key_index, partition_value VARCHAR",
	"file_variant_stats":           "data_file_id, table_id, column_id, variant_path VARCHAR, shredded_type VARCHAR, column_size_bytes, value_count, null_count, min_value VARCHAR, max_value VARCHAR, contains_nan BOOLEAN, extra_stats VARCHAR",
	"files_scheduled_for_deletion": "data_file_id, path VARCHAR, path_is_relative BOOLEAN, schedule_start TIMESTAMPTZ",
	"inlined_data_tables":          "table_id, table_name VARCHAR, schema_version",
	"macro":                        "schema_id, macro_id, macro_name VARCHAR, begin_snapshot, end_snapshot",
	"macro_impl":                   "macro_id, impl_id, dialect VARCHAR, sql VARCHAR, type VARCHAR",
	"macro_parameters":             "macro_id, impl_id, column_id, parameter_name VARCHAR, parameter_type VARCHAR, default_value VARCHAR, default_value_type VARCHAR",
	"metadata":                     "key VARCHAR NOT NULL, value VARCHAR NOT NULL, scope VARCHAR, scope_id",
	"name_mapping":                 "mapping_id, column_id, source_name VARCHAR, target_field_id, parent_column, is_partition BOOLEAN",
	"partition_column":             "partition_id, table_id, partition_key_index, column_id, transform VARCHAR",
	"partition_info":               "partition_id, table_id, begin_snapshot, end_snapshot",
	"schema":                       "schema_id BIGINT PRIMARY KEY, schema_uuid UUID, begin_snapshot, end_snapshot, schema_name VARCHAR, path VARCHAR, path_is_relative BOOLEAN",
	"schema_versions":              "begin_snapshot, schema_version, table_id",
	"snapshot":                     "snapshot_id BIGINT PRIMARY KEY, snapshot_time TIMESTAMPTZ, schema_version, next_catalog_id, next_file_id",
	"snapshot_changes":             "snapshot_id BIGINT PRIMARY KEY, changes_made VARCHAR, author VARCHAR, commit_message VARCHAR, commit_extra_info VARCHAR",
	"sort_expression":              "sort_id, table_id, sort_key_index, expression VARCHAR, dialect VARCHAR, sort_direction VARCHAR, null_order VARCHAR",
	"sort_info":                    "sort_id, table_id, begin_snapshot, end_snapshot",
	"table":                        "table_id, table_uuid UUID, begin_snapshot, end_snapshot, schema_id, table_name VARCHAR, path VARCHAR, path_is_relative BOOLEAN",
	"table_column_stats":           "table_id, column_id, contains_null BOOLEAN, contains_nan BOOLEAN, min_value VARCHAR, max_value VARCHAR, extra_stats VARCHAR",
	"table_stats":                  "table_id, record_count, next_row_id, file_size_bytes",
	"tag":                          "object_id, begin_snapshot, end_snapshot, key VARCHAR, value VARCHAR",
	"view":                         "view_id, view_uuid UUID, begin_snapshot, end_snapshot, schema_id, view_name VARCHAR, dialect VARCHAR, sql VARCHAR, column_aliases VARCHAR",
}

// Tables returns the names of a catalog's tables, without their prefix, in order.
func Tables() []string { return slices.Sorted(maps.Keys(layout)) }

// Columns returns those of a table, each as its name and, unless it is a plain BIGINT, a space and its type.
func Columns(table string) []string { return strings.Split(layout[table], ", ") }

// HashesAlike reports whether DuckLake puts a column's values in the same buckets as rlfs. It hashes a
// value as DuckDB holds it in memory, which for decimals, unsigned integers, UUIDs and times in other
// units than microseconds is not as Iceberg does.
func HashesAlike(c *schema.Column) bool {
	switch c.Kind {
	case schema.Int8, schema.Int16, schema.Int32, schema.Int64,
		schema.Date, schema.Time, schema.Timestamp, schema.TimestampTZ,
		schema.Varchar, schema.JSON, schema.Blob:
		return true
	default:
		return false
	}
}
