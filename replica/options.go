package replica

import "cmp"

// The defaults of Options.
const (
	DefaultAttached     = 16
	DefaultDiskSize     = 10 << 30
	DefaultMemory       = 1 << 30
	DefaultConnections  = 24
	DefaultReindexFloor = 100_000
)

// Options configure a Pool. The replicas live under the roots' cache folder.
//
// Advice in messages calls Attached ‹replicas›, DiskSize ‹replica_size›, Memory ‹replica_memory›,
// Connections ‹pool_size› and Indexes ‹index›.
type Options struct {
	// Attached is how many replicas may be attached at once, and DiskSize the bytes that all may take.
	Attached int
	DiskSize int64
	// Memory is DuckDB's budget, and Connections the size of the process's one pool of them.
	Memory      int64
	Connections int
	// Indexes are TABLE.COLUMN. A table that has none here is indexed by its column id, if it has one.
	Indexes []string
	// ReindexFloor is how many rows must have changed, besides a quarter of the table, before its indexes are rebuilt.
	ReindexFloor int64
}

func (o Options) withDefaults() Options {
	o.Attached = cmp.Or(o.Attached, DefaultAttached)
	o.DiskSize = cmp.Or(o.DiskSize, DefaultDiskSize)
	o.Memory = cmp.Or(o.Memory, DefaultMemory)
	o.Connections = cmp.Or(o.Connections, DefaultConnections)
	o.ReindexFloor = cmp.Or(o.ReindexFloor, DefaultReindexFloor)
	return o
}
