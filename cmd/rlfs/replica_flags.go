package main

import (
	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
)

// replicaFlags configure a process's replicas.
type replicaFlags struct {
	options  replica.Options
	diskSize size
	memory   budget
}

func newReplicaFlags(flags *pflag.FlagSet) *replicaFlags {
	r := &replicaFlags{diskSize: replica.DefaultDiskSize, memory: budget{replica.DefaultMemory}}
	flags.StringArrayVar(&r.options.Indexes, "index", nil, "index `TABLE.COLUMN` in that table's replica, rather than its column id")
	flags.IntVar(&r.options.Attached, "replicas", replica.DefaultAttached, "how many replicas may be attached at once")
	flags.Var(&r.diskSize, "replica-size", "the most that replicas take of the disk")
	flags.Var(&r.memory, "replica-memory", "DuckDB's budget for replicas, once one is used")
	flags.IntVar(&r.options.Connections, "pool-size", replica.DefaultConnections, "how many connections to DuckDB there may be")
	flags.Int64Var(&r.options.ReindexFloor, "reindex-floor", replica.DefaultReindexFloor, "how many `ROWS` must change, besides a quarter of a table, before its indexes are rebuilt")
	return r
}

func (r *replicaFlags) open(roots *snapshots.Roots) (*replica.Pool, error) {
	if r.options.Attached < 1 || r.options.Connections < 1 || r.diskSize < 1 || r.options.ReindexFloor < 1 {
		return nil, fault.Usage.Errorf("--replicas, --replica-size, --pool-size and --reindex-floor must be more than 0")
	}

	r.options.DiskSize = int64(r.diskSize)
	r.options.Memory = r.memory.bytes()
	return replica.New(roots, r.options)
}
