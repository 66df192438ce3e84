// Package ducklake reads DuckLake catalogs of format 1.0, as the specification at
// ducklake.select describes them. It knows nothing of rlfs's own catalog.
package ducklake

import "github.com/rlfs/rlfs/internal/lakes"

// metadata is the rows of a catalog that an import needs, but for those about files, which are read for the tables that are asked for.
type metadata struct {
	dataPath  string
	snapshots lakes.Versions
	schemas   []schemaRow
	tables    map[int64]*tableRows
	views     []viewRow
	// comments has those of tables and views, by their id.
	comments map[int64][]commentRow
	mappings map[int64][]*mappingRow
	macros   int
	// mayHaveRows has each of the catalog's own tables, by name.
	mayHaveRows map[string]bool
}

// pathPart is a part of a file's path.
type pathPart struct {
	text     string
	relative bool
}

type schemaRow struct {
	lakes.Life
	id         int64
	uuid, name string
	path       pathPart
}

// schema returns nil for one that is not in the catalog.
func (m *metadata) schema(id int64) *schemaRow {
	for i := range m.schemas {
		if m.schemas[i].id == id {
			return &m.schemas[i]
		}
	}
	return nil
}

// tableRows is everything that has ever been true of one table, but for its files.
type tableRows struct {
	id             int64
	names          []nameRow
	columns        []columnRow
	columnComments []commentRow
	partitionings  []partitioningRow
	inlined        []*inlinedTable
}

type nameRow struct {
	lakes.Life
	schema int64
	name   string
	path   pathPart
}

// columnRow is a column, or a part of one.
type columnRow struct {
	lakes.Life
	id, parent                        int64
	name, kind                        string
	initialDefault, laterDefault      *string
	nullsAllowed, defaultIsExpression bool
}

// noParent is the parent of a top-level column.
const noParent = -1

// commentRow has a column only if it is a column's.
type commentRow struct {
	lakes.Life
	column int64
	text   string
}

// commentAt returns the comment, among those of one table or view, that a column has at a snapshot.
func commentAt(comments []commentRow, column, snapshot int64) string {
	for _, c := range comments {
		if c.column == column && c.Has(snapshot) {
			return c.text
		}
	}
	return ""
}

type partitioningRow struct {
	lakes.Life
	id   int64
	keys []keyRow
}

// keyRow is a column with a transform such as "identity", "month" or "bucket(4)".
type keyRow struct {
	column    int64
	transform string
}

// fileRow is a Parquet file, with what has been deleted from it.
type fileRow struct {
	lakes.Life
	id, rows, size int64
	path           pathPart
	// mapping, if set, says which of its columns is which; otherwise their field ids do.
	mapping *int64
	// partialMax, if set, marks a merged file, and is the last snapshot at which some of its rows begin.
	partialMax   *int64
	partitioning *int64
	partition    map[int]*string
	hasNaN       map[int64]bool
	deleteFiles  []deleteFileRow
	// inlinedDeletes are positions, by the snapshot from which they are gone.
	inlinedDeletes map[int64][]int64
}

// deleteFileRow is a file that lists deleted positions of a data file.
type deleteFileRow struct {
	lakes.Life
	path pathPart
	// format is "parquet", or "puffin" for a deletion vector.
	format string
}

// snapshotColumn is a column that DuckLake adds to files, and that is no table's.
const snapshotColumn = "_ducklake_internal_snapshot_id"

// inlinedTable is a table of the catalog that holds rows under the columns of one snapshot.
type inlinedTable struct {
	name     string
	snapshot int64
	// batches are in the order in which they begin.
	batches []inlinedBatch
}

// inlinedBatch counts the inlined rows that began and ended together.
type inlinedBatch struct {
	lakes.Life
	rows int64
}

// mappingRow names a column of a file that was added from outside.
type mappingRow struct {
	source      string
	target      int64
	isPartition bool
	children    []*mappingRow
}

type viewRow struct {
	lakes.Life
	id, schema  int64
	name, sql   string
	columnNames []string
}
