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

	"github.com/rlfs/rlfs/internal/platform/fault"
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
	// takesNames is set for a command that takes [NAME=]ROOT, and given are its arguments, once they are resolved.
	takesNames bool
	given      []snapshots.Spec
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
	r.cacheSize, r.takesNames = defaultCacheSize, true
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

// open opens the roots.
func (r *readerFlags) open(ctx context.Context, arguments []string) (*snapshots.Roots, error) {
	o := &r.options
	o.Memory, o.Timeout, o.CacheSize = int64(r.memory.size), time.Duration(r.timeout), int64(r.cacheSize)
	o.Logger, o.Named = r.logger, r.rootsFile != ""
	if r.flags.Changed("max-staleness") {
		o.MaxStaleness = new(time.Duration(r.staleness))
	}
	if err := r.resolvePaths(arguments); err != nil {
		return nil, err
	}
	specs, lakeless, err := r.specs()
	if err != nil {
		return nil, err
	}

	const program = 48 << 20 // its own pages count too
	limitHeap(max(o.Memory-program, o.Memory*2/3))
	roots, err := snapshots.Open(ctx, specs, *o)
	if err != nil && len(lakeless) > 0 {
		return nil, fmt.Errorf("%s: %w", strings.Join(lakeless, "; "), err)
	}
	return roots, err
}

// resolvePaths makes every path absolute, since a daemon leaves its folder.
func (r *readerFlags) resolvePaths(arguments []string) (err error) {
	o := &r.options
	if r.takesNames {
		o.CacheDir, err = filepath.Abs(cmp.Or(o.CacheDir, defaultCacheDir()))
		if err != nil {
			return err
		}
	}
	if r.rootsFile != "" {
		r.rootsFile, err = filepath.Abs(r.rootsFile)
		if err != nil {
			return err
		}
	}
	for i, prefix := range o.AllowData {
		o.AllowData[i], err = absolute(prefix)
		if err != nil {
			return err
		}
	}

	for _, argument := range arguments {
		spec, err := snapshots.ResolveSpec(argument, "")
		if spec.Both != "" && !r.takesNames { // the path is the lake that append would write to
			spec, err = snapshots.ResolveSpec("./"+argument, "")
			r.logger.Warn(fmt.Sprintf("%s is taken as a path, though as NAME=ROOT it would be another lake", argument))
		}
		if err != nil {
			return err
		}
		r.given = append(r.given, spec)
	}
	return nil
}

// specs returns the roots of the arguments and of the roots file, and remarks on those that are no
// lake, whichever way they are read. It warns of those that are one both ways.
func (r *readerFlags) specs() (specs, lakeless []string, err error) {
	listed, err := r.readRootsFile()
	if err != nil {
		return nil, nil, err
	}
	for _, spec := range slices.Concat(r.given, listed) {
		specs = append(specs, spec.Text)
		if spec.Both != "" {
			r.logger.Warn(spec.Both)
		}
		if spec.Neither != "" {
			lakeless = append(lakeless, spec.Neither)
		}
	}
	return specs, lakeless, nil
}

// readRootsFile returns the roots in the roots file, where a path starts at that file's folder.
func (r *readerFlags) readRootsFile() ([]snapshots.Spec, error) {
	if r.rootsFile == "" {
		return nil, nil
	}
	text, err := os.ReadFile(r.rootsFile)
	if err != nil {
		return nil, err
	}

	var specs []snapshots.Spec
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		spec, err := snapshots.ResolveSpec(line, filepath.Dir(r.rootsFile))
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", r.rootsFile, i+1, err)
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// reload rereads the roots file.
func (r *readerFlags) reload(ctx context.Context, roots *snapshots.Roots) error {
	specs, lakeless, err := r.specs()
	if err != nil {
		return err
	}
	for _, remark := range lakeless {
		r.logger.Warn(remark)
	}
	if err := roots.Reload(ctx, specs); err != nil {
		return err
	}
	roots.WarnOfUnreachableData(ctx)
	r.logger.Info("the roots file has been reread", "roots", len(specs))
	return nil
}

// reloadOnHangup rereads the roots file at each SIGHUP. Without one, a hangup ends the returned context.
func (r *readerFlags) reloadOnHangup(ctx context.Context, roots *snapshots.Roots) (context.Context, func()) {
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
			if err := r.reload(ctx, roots); err != nil {
				r.logger.Error("the roots stay as they were", "error", err)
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
