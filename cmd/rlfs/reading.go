package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
)

// readerFlags configure a process that reads roots.
type readerFlags struct {
	*app
	flags     *pflag.FlagSet
	options   snapshots.Options
	memory    budget
	timeout   span
	cacheSize size
	staleness span
	rootsFile string
}

const defaultCacheSize = 10 << 30

// newReaderFlags defines the flags of a command that reads one root, once.
func (a *app) newReaderFlags(flags *pflag.FlagSet) *readerFlags {
	r := &readerFlags{app: a, flags: flags, memory: budget{snapshots.DefaultMemory}, timeout: span(snapshots.DefaultTimeout)}
	flags.Var(&r.memory, "memory", "the budget of memory")
	flags.Var(&r.timeout, "timeout", "how long to keep trying the store")
	flags.StringArrayVar(&r.options.AllowData, "allow-data", nil, "a folder or bucket `PREFIX` outside the root that tables' files may lie under")
	return r
}

// withRoots adds the flags of one that reads any number of roots, through the disk cache.
func (r *readerFlags) withRoots() *readerFlags {
	r.cacheSize = defaultCacheSize
	r.flags.BoolVar(&r.options.Union, "union", false, "join the roots' tables by name")
	r.flags.StringVar(&r.rootsFile, "roots-file", "", "a `FILE` with more roots, NAME=ROOT on each line; SIGHUP rereads it")
	r.flags.StringVar(&r.options.CacheDir, "cache-dir", "", "the cache's `FOLDER`, which may be shared or deleted (default ~/.cache/rlfs)")
	r.flags.Var(&r.cacheSize, "cache-size", "the most that the cache takes of the disk; 0 for none")
	r.flags.Var(&r.staleness, "max-staleness", "how old the head may be (default 0 for a local root, 1s for a bucket)")
	return r
}

func defaultCacheDir() string {
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "rlfs")
	}
	return fmt.Sprint("/var/tmp/rlfs-cache-", os.Geteuid()) // mount(8) at boot has no home
}

// open opens the roots. Every path becomes absolute first, since a daemon leaves its folder.
func (r *readerFlags) open(ctx context.Context, given []string) (_ *snapshots.Roots, err error) {
	o := &r.options
	o.Memory, o.Timeout, o.CacheSize, o.Logger, o.Named = int64(r.memory.size), time.Duration(r.timeout), int64(r.cacheSize), r.logger, r.rootsFile != ""
	if r.flags.Changed("max-staleness") {
		o.MaxStaleness = new(time.Duration(r.staleness))
	}
	if r.flags.Lookup("cache-dir") != nil {
		o.CacheDir, err = filepath.Abs(cmp.Or(o.CacheDir, defaultCacheDir()))
	}
	if err == nil && r.rootsFile != "" {
		r.rootsFile, err = filepath.Abs(r.rootsFile)
	}
	for i := 0; err == nil && i < len(o.AllowData); i++ {
		o.AllowData[i], err = absolute(o.AllowData[i])
	}
	for i := 0; err == nil && i < len(given); i++ {
		given[i], err = snapshots.AbsoluteSpec(given[i], "")
	}
	var specs []string
	if err == nil {
		specs, err = r.specs(given)
	}
	if err != nil {
		return nil, err
	}
	const program = 48 << 20 // its own pages count too
	limitHeap(max(o.Memory-program, o.Memory*2/3))
	return snapshots.Open(ctx, specs, *o)
}

// specs adds the roots in the roots file, where a path starts at that file's folder.
func (r *readerFlags) specs(given []string) ([]string, error) {
	if r.rootsFile == "" {
		return given, nil
	}
	text, err := os.ReadFile(r.rootsFile)
	specs := slices.Clone(given)
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			spec, err := snapshots.AbsoluteSpec(line, filepath.Dir(r.rootsFile))
			if err != nil {
				return nil, fmt.Errorf("%s, line %d: %w", r.rootsFile, i+1, err)
			}
			specs = append(specs, spec)
		}
	}
	return specs, err
}

// reloadOnHangup rereads the roots file at each SIGHUP. Without one, a hangup ends the returned context.
func (r *readerFlags) reloadOnHangup(ctx context.Context, roots *snapshots.Roots, given []string) (context.Context, func()) {
	if r.rootsFile == "" && signal.Ignored(syscall.SIGHUP) { // as under nohup
		return ctx, func() {}
	} else if r.rootsFile == "" {
		return signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	ctx, cancel := context.WithCancel(ctx)
	var reloading sync.WaitGroup
	reloading.Go(func() {
		for {
			select {
			case <-hangups:
			case <-ctx.Done():
				return
			}
			specs, err := r.specs(given)
			if err == nil {
				err = roots.Reload(ctx, specs)
			}
			if err != nil {
				r.logger.Error("the roots stay as they were", "error", err)
			} else {
				r.logger.Info("the roots file has been reread", "roots", len(specs))
			}
		}
	})
	return ctx, func() {
		cancel()
		reloading.Wait()
	}
}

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
	r.options.DiskSize, r.options.Memory = int64(r.diskSize), int64(r.memory.size)
	return replica.New(roots, r.options)
}
