package snapshots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/snapshots/internal/spec"
)

// The defaults of Options.
const (
	DefaultMemory    = 512 << 20
	DefaultTimeout   = 30 * time.Second
	DefaultStaleness = time.Second
)

// Options configure Roots.
type Options struct {
	// Union joins the roots' tables by name. Otherwise several roots stand side by side.
	Union bool
	// Named shows even a single root under its name, as a set that may grow needs.
	Named bool
	// Branch, if set, is shown in place of each root's main line.
	Branch string
	// CacheDir and CacheSize are the disk cache's. Without either, there is none.
	CacheDir  string
	CacheSize int64
	Memory    int64
	// MaxStaleness is how old a head may be; if nil, zero for a local root and DefaultStaleness otherwise.
	MaxStaleness *time.Duration
	// Timeout is how long to keep trying the store.
	Timeout time.Duration
	// AllowData are folders or bucket prefixes, outside the roots, whose objects may be read.
	AllowData []string
	// Sources, if set, lets another system's lake stand for a root.
	Sources Sources
	// Logger is told of trouble in the background, such as a store that is down. If it is nil, slog's default is.
	Logger *slog.Logger
}

func (o Options) withDefaults() Options {
	if o.Memory == 0 {
		o.Memory = DefaultMemory
	}
	if o.Timeout == 0 {
		o.Timeout = DefaultTimeout
	}
	if o.Logger == nil {
		o.Logger = slog.Default()
	}
	return o
}

func (o Options) stalenessAt(location Location) time.Duration {
	switch {
	case o.MaxStaleness != nil:
		return *o.MaxStaleness
	case location.IsLocal():
		return 0
	default:
		return DefaultStaleness
	}
}

// Roots is a set of roots, which may change. It is safe for concurrent use.
type Roots struct {
	// Options has the defaults filled in, and must not be changed.
	Options Options
	Cache   *blockcache.Cache
	// Retired receives a value, if there is room, when a snapshot or a file that was readable no longer is.
	// Only one receiver gets it; OnRetired tells any number.
	Retired chan struct{}

	named  bool
	caches *lsm.Caches
	// remembered holds listings and records that are costly to make.
	remembered *memo.Cache[any, any]
	listeners  listeners

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	// changing is held to store members, and guards left.
	changing sync.Mutex
	members  atomic.Pointer[[]*Root]
	// left has the roots that have left the set, whose open files may still be read.
	left []*Root
}

// Open opens roots, each given as ROOT or NAME=ROOT. It fails if any cannot be read.
func Open(ctx context.Context, specs []string, options Options) (*Roots, error) {
	options = options.withDefaults()
	cache, err := blockcache.New(blockcache.Options{
		Memory:   options.Memory * 2 / 5,
		Dir:      options.CacheDir,
		DiskSize: options.CacheSize,
		Logger:   options.Logger,
	})
	if err != nil {
		return nil, err
	}

	r := &Roots{
		Options:    options,
		Cache:      cache,
		Retired:    make(chan struct{}, 1),
		named:      options.Named || options.Union || len(specs) != 1 || spec.HasName(specs[0]),
		caches:     lsm.NewCaches(cache, options.Memory/12),
		remembered: memo.New[any, any](options.Memory / 6),
	}
	r.life, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.members.Store(new([]*Root))

	if err := r.change(ctx, specs, refuseUnreadable); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// All returns the roots, by name.
func (r *Roots) All() []*Root { return *r.members.Load() }

// Named reports whether paths and queries name the roots: there are several, or one was given a name.
func (r *Roots) Named() bool { return r.named }

// Root returns the root of a name, or nil.
func (r *Roots) Root(name string) *Root {
	for _, root := range r.All() {
		if root.Name == name {
			return root
		}
	}
	return nil
}

// Whole returns the union, or the only root. It is nil for roots that stand side by side.
func (r *Roots) Whole() *Lake {
	if r.Options.Union {
		return &Lake{roots: r}
	}
	if r.named {
		return nil
	}
	return r.All()[0].Lake()
}

// At resolves a snapshot's label for the whole set: a number for a root without a name, and otherwise
// a number for each of some roots, such as a-12,b-40.
func (r *Roots) At(ctx context.Context, label string) (Point, error) {
	return r.lakeOfLabel(label).At(ctx, label)
}

// lakeOfLabel is the only root, unless the label names it, or else the union of all.
func (r *Roots) lakeOfLabel(label string) *Lake {
	all := r.All()
	if len(all) == 1 && !strings.HasPrefix(label, all[0].Name+"-") {
		return all[0].Lake()
	}
	return &Lake{roots: r}
}

// Check fails if any root's head cannot be confirmed.
func (r *Roots) Check(ctx context.Context) error {
	var problems []error
	for _, root := range r.All() {
		if err := root.Sync(ctx, max(root.follower.Staleness(), time.Second)); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", root.Name, err))
		}
	}
	return errors.Join(problems...)
}

// Close stops following the roots, waits for what has been fetched to reach the disk cache, and closes the stores.
func (r *Roots) Close() {
	r.stop()
	for _, root := range r.All() {
		root.follower.Stop()
	}
	r.running.Wait()

	r.changing.Lock()
	defer r.changing.Unlock()
	all := slices.Concat(r.All(), r.left)
	r.left = nil
	for _, root := range all { // sources read through the cache, and that through the stores
		root.closeSource()
	}
	r.Cache.Close()
	for _, root := range all {
		root.closeStores()
	}
}

// remember returns a value that is costly to make, and never changes for its key. Cost says how many bytes it takes.
func remember[V any](ctx context.Context, r *Roots, key any, cost func(V) int64, build func() (V, error)) (V, error) {
	value, err := r.remembered.Load(ctx, key, func() (any, int64, error) {
		built, err := build()
		if err != nil {
			return nil, 0, err
		}
		return built, cost(built), nil
	})
	if err != nil {
		var none V
		return none, err
	}
	return value.(V), nil
}
