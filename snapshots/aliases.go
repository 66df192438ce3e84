package snapshots

import (
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
	"github.com/rlfs/rlfs/internal/storage/store"
)

type (
	// TableName is the name of a table or a view: a struct of two strings, Schema and Name.
	TableName = catalog.TableName
	// Column is a column, or a field of a nested one.
	Column = catalog.Column
	// Location is a folder or a bucket's prefix. Its String is the path or the URL.
	Location = store.Location
	// Partitioning is one level of a table's partitions, with its column. Its String is such as month(ts).
	Partitioning = partitioning.Key
	// Value is one value of a column or a partition, in an encoding whose bytes sort as the values do.
	Value = scalar.Key
)

// Plumbing.
type (
	// Footer is a Parquet file's footer.
	Footer = footer.Footer
	// FooterEdit says which row groups and columns of a file to keep.
	FooterEdit = footer.Edit
	// Condition is what a query asks of the values of columns.
	Condition = scalar.Condition
	// Sample takes the value of one metric.
	Sample = telemetry.Sample
)

// ParseTableName reads a name as the command line takes it: orders, sales.orders or "a.b".
func ParseTableName(text string) (TableName, error) { return names.ParseTable(text) }

// TypeSQL is a column's type as SQL writes it, such as DECIMAL(9,2).
func TypeSQL(c *Column) string { return schema.TypeSQL(c) }
