// Package replica answers point lookups and SQL from indexed DuckDB copies of tables.
//
// A replica is a cache, never truth. It is one DuckDB file for one table, attached on demand to the
// [Pool]'s one instance. Before each use it is synced: if its watermark is not the table's current
// state, the changes since are applied, or failing that it is built again. So whatever happens to the
// file, the worst outcome is a rebuild.
//
// Test errors with errors.Is against [ErrNotFound] and the sentinels beside it. [Pool.Sample] is plumbing.
package replica
