package catalog

import (
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// TableName is the name of a table or a view: a struct of two strings, Schema and Name.
type TableName = names.Table

// The records that the catalog stores under its keys. proto/rlfs/records/v1/catalog.proto describes their fields.
type (
	// HeadRecord says which snapshots there are.
	HeadRecord = records.Head
	// SnapshotRecord is a commit's time, author, message and changes.
	SnapshotRecord = records.Snapshot
	// TagRecord names a snapshot.
	TagRecord = records.Tag
	// BranchRecord says where a branch left the main line, and how far it has come.
	BranchRecord = records.Branch
	// NameRecord binds a name to a schema, a table or a view.
	NameRecord = records.Name
	// TableRecord is a table's name and totals, from one snapshot on.
	TableRecord = records.Table
	// DefinitionRecord is a table's columns and partition keys.
	DefinitionRecord = records.Definition
	// FileRecord is a Parquet file, as a list of extents.
	FileRecord = records.File
	// StatsRecord has the bounds of a file's values.
	StatsRecord = records.Stats
	// LayoutRecord says where a file's column chunks are.
	LayoutRecord = records.Layout
	// ObjectRecord is an object in a store that files use.
	ObjectRecord = records.Object
	// AdoptionRecord says that a table took in an object that someone else wrote.
	AdoptionRecord = records.Adoption
	// ProducerRecord says how far a named feed has come in a table.
	ProducerRecord = records.Producer
	// ReceiptRecord is the answer to a request that had an idempotency key.
	ReceiptRecord = records.Receipt
)

// The parts of records.
type (
	// Import ties a root to the lake that it came from.
	Import = records.Import
	// LeftOut is a table that an import could not bring over.
	LeftOut = records.LeftOut
	// Change is what a commit did to one table, view or schema.
	Change = records.Change
	// View is a stored query.
	View = records.View
	// ViewInput is a table or a view that a view reads.
	ViewInput = records.ViewInput
	// Column is a column, or a field of a nested one.
	Column = records.Column
	// Kind is a column's type without its parameters. Its String is a name such as KIND_INT64.
	Kind = records.Kind
	// PartitionKey is one level of partitioning.
	PartitionKey = records.PartitionKey
	// Transform turns a column's value into a partition's. Its String is a name such as TRANSFORM_DAY.
	Transform = records.Transform
	// PartitionValue is the value that all rows of a file have for one key.
	PartitionValue = records.PartitionValue
	// Origin says what a file's rows mean for its table's changes.
	Origin = records.Origin
	// ObjectUse is an object that a file's extents point into.
	ObjectUse = records.ObjectUse
	// Extent is a range of an object, or a run of zeros.
	Extent = records.Extent
	// ColumnStats has the bounds of one column's values in a file.
	ColumnStats = records.ColumnStats
)

// The origins of a file's rows.
const (
	OriginCarried  = records.Origin_ORIGIN_CARRIED  // they were in the table already, in other files
	OriginInserted = records.Origin_ORIGIN_INSERTED // they are new at the file's first snapshot
	OriginDeleted  = records.Origin_ORIGIN_DELETED  // they left the table at that snapshot, and no snapshot has the file
)

// Plumbing: the storage under a catalog.
type (
	// State is one state of the key-value map.
	State = lsm.View
	// Batch is changes on top of a State.
	Batch = lsm.Batch
	// Places finds the store that holds an object.
	Places = store.Places
)
