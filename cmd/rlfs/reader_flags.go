package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer/mirror"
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
	dataPath  string
	// takesNames is set for a command that takes [NAME=]ROOT.
	takesNames bool
	// given are the roots among the command's arguments, once open has resolved them.
	given []snapshots.Spec
}

const defaultCacheSize = 10 << 30

// newReaderFlags defines the flags of a command that reads one root, once.
func (a *app) newReaderFlags(flags *pflag.FlagSet) *readerFlags {
	r := &readerFlags{app: a, flags: flags, memory: budget{snapshots.DefaultMemory}}
	addBranchFlag(flags, &r.options.Branch, "read the branch of this `NAME`")
	flags.Var(&r.memory, "memory", "the budget of memory")
	addTimeoutFlag(flags, &r.timeout)
	addAllowDataFlag(flags, &r.options.AllowData)
	return r
}

// withSources lets another system's lake stand for a root, and adds the flags of the disk cache.
func (r *readerFlags) withSources() *readerFlags {
	r.options.Sources = mirror.Sources("")
	r.flags.StringVar(&r.dataPath, "data-path", "", "the `PATH` or URL of a DuckLake's data, if not where its catalog says")

	r.cacheSize = defaultCacheSize
	r.flags.StringVar(&r.options.CacheDir, "cache-dir", "", "the cache's `FOLDER`, which may be shared or deleted (default ~/.cache/rlfs)")
	r.flags.Var(&r.cacheSize, "cache-size", "the most that the cache takes of the disk; 0 for none")
	return r
}

// withRoots adds the flags of a command that reads any number of roots.
func (r *readerFlags) withRoots() *readerFlags {
	r.withSources()
	r.takesNames = true

	r.flags.BoolVar(&r.options.Union, "union", false, "join the roots' tables by name")
	r.flags.StringVar(&r.rootsFile, "roots-file", "", "a `FILE` with more roots, NAME=ROOT on each line; SIGHUP rereads it")
	r.flags.Var(&r.staleness, "max-staleness", "how old the head may be (default 0 for a local root, 1s for a bucket)")
	return r
}

func addTimeoutFlag(flags *pflag.FlagSet, timeout *span) {
	*timeout = span(snapshots.DefaultTimeout)
	flags.Var(timeout, "timeout", "how long to keep trying the store")
}

func addAllowDataFlag(flags *pflag.FlagSet, prefixes *[]string) {
	flags.StringArrayVar(prefixes, "allow-data", nil, "a folder or bucket `PREFIX` outside the root that tables' files may lie under")
}

func defaultCacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil { // mount(8) at boot has no home
		return fmt.Sprint("/var/tmp/rlfs-cache-", os.Geteuid())
	}
	return filepath.Join(dir, "rlfs")
}

// readerOptions are what the flags say.
func (r *readerFlags) readerOptions() snapshots.Options {
	options := r.options
	options.Memory = r.memory.bytes()
	options.Timeout = time.Duration(r.timeout)
	options.CacheSize = int64(r.cacheSize)
	options.Logger = r.logger
	options.Named = r.rootsFile != ""
	if r.flags.Changed("max-staleness") {
		options.MaxStaleness = new(time.Duration(r.staleness))
	}
	return options
}

// open opens the roots of some arguments, and those of the roots file.
func (r *readerFlags) open(ctx context.Context, arguments []string) (*snapshots.Roots, error) {
	arguments, err := r.seeThroughMounts(arguments)
	if err != nil {
		return nil, err
	}
	if err := r.resolvePaths(); err != nil {
		return nil, err
	}
	for _, argument := range arguments {
		spec, err := r.resolveRoot(argument)
		if err != nil {
			return nil, err
		}
		r.given = append(r.given, spec)
	}
	specs, lakeless, err := r.specs()
	if err != nil {
		return nil, err
	}

	const program = 48 << 20 // its own pages count too
	memory := r.memory.bytes()
	limitHeap(max(memory-program, memory*2/3))

	roots, err := snapshots.Open(ctx, specs, r.readerOptions())
	if err != nil && len(lakeless) > 0 {
		return nil, fmt.Errorf("%s: %w", strings.Join(lakeless, "; "), err)
	}
	return roots, err
}

// resolvePaths makes every path among the flags absolute, since a daemon leaves its folder.
func (r *readerFlags) resolvePaths() error {
	var err error
	if r.takesNames || r.options.CacheDir != "" { // a command that reads one root once has no cache unless it is given one
		r.options.CacheDir, err = filepath.Abs(cmp.Or(r.options.CacheDir, defaultCacheDir()))
		if err != nil {
			return err
		}
	}
	if r.dataPath != "" {
		r.dataPath, err = absolute(r.dataPath)
		if err != nil {
			return err
		}
		r.options.Sources = mirror.Sources(r.dataPath)
	}
	if r.rootsFile != "" {
		r.rootsFile, err = filepath.Abs(r.rootsFile)
		if err != nil {
			return err
		}
	}
	for i, prefix := range r.options.AllowData {
		r.options.AllowData[i], err = absolute(prefix)
		if err != nil {
			return err
		}
	}
	return nil
}

// resolveRoot reads an argument. If a=b leads to a lake both as a path and as NAME=ROOT, a command that takes no names
// means the path, which is the lake that append would write to.
func (r *readerFlags) resolveRoot(argument string) (snapshots.Spec, error) {
	spec, err := resolveSpec(argument, "")
	if err != nil {
		return snapshots.Spec{}, err
	}
	if spec.Both == "" || r.takesNames {
		return spec, nil
	}

	r.logger.Warn(fmt.Sprintf("%s is taken as a path, though as NAME=ROOT it would be another lake", argument))
	return snapshots.ResolveSpec("./"+argument, "")
}

// specs returns the roots of the arguments and of the roots file. A text such as a=b can be a path or NAME=ROOT: it warns
// of each that leads to a lake both ways, and returns in lakeless a remark on each that leads to none.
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
