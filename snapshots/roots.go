// Package snapshots follows the heads of roots, and resolves numbers, times and tags to what was there.
//
// [Roots] opens roots over one shared cache. A [Lake] is one root, or several joined by name; a [Point]
// is one snapshot of each of its roots; a [Table] is a table at a point, with a part for each root that
// has it. Points and tables hold only numbers and small records. Every read goes to the root's newest
// state, which answers for all kept snapshots, so nothing here pins memory or objects in the store.
// The package only lists and reads.
package snapshots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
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
	Logger    *slog.Logger
}

// Roots is a set of roots, which may change. It is safe for concurrent use.
type Roots struct {
	// Options has the defaults filled in, and must not be changed.
	Options Options
	Cache   *blockcache.Cache
	caches  *lsm.Caches
	// remembered holds listings and records that are costly to make.
	remembered *memo.Cache[any, any]

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	changing sync.Mutex
	members  atomic.Pointer[[]*Root]
	named    bool
	// left has the stores of the roots that have left the set, whose open files may still be read. Changing guards it.
	left []*store.Places

	// Retired receives a value, if there is room, when a snapshot or a file that was readable no longer is.
	// Only one receiver gets it; OnRetired tells any number.
	Retired   chan struct{}
	listeners listeners
}

// Open opens roots, each given as ROOT or NAME=ROOT. It fails if any cannot be read.
func Open(ctx context.Context, specs []string, options Options) (_ *Roots, err error) {
	options.Memory, options.Timeout = cmp.Or(options.Memory, DefaultMemory), cmp.Or(options.Timeout, DefaultTimeout)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	r := &Roots{Options: options, remembered: memo.New[any, any](options.Memory / 6), Retired: make(chan struct{}, 1)}
	r.Cache, err = blockcache.New(blockcache.Options{Memory: options.Memory * 2 / 5, Dir: options.CacheDir, DiskSize: options.CacheSize, Logger: options.Logger})
	if err != nil {
		return nil, err
	}
	r.caches = lsm.NewCaches(r.Cache, options.Memory/12)
	r.life, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.members.Store(new([]*Root))
	r.named = options.Named || options.Union || len(specs) != 1 || hasName.MatchString(specs[0])
	if err := r.change(ctx, specs, true); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Reload changes the set of roots. Those that stay keep their state. A new one that cannot be reached
// joins all the same, since leaving it out would give partial answers, and is tried again when needed.
func (r *Roots) Reload(ctx context.Context, specs []string) error { return r.change(ctx, specs, false) }

func (r *Roots) change(ctx context.Context, specs []string, mustOpen bool) (err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	old := r.All()
	var members []*Root
	defer func() { r.dismiss(old, members) }()
	for _, spec := range specs {
		root, err := r.member(ctx, spec, old)
		if err != nil {
			return err
		}
		members = append(members, root)
	}
	if len(members) == 0 {
		return fault.Usage.Errorf("no root is given")
	}
	slices.SortFunc(members, func(a, b *Root) int { return strings.Compare(a.Name, b.Name) })
	if err := r.checkDistinct(members); err != nil {
		return err
	}
	var group errgroup.Group
	for _, root := range members {
		if root.Known() == nil {
			group.Go(func() error { return lsm.Explain(root.Sync(ctx, 0)) })
		}
	}
	if err := group.Wait(); err != nil && mustOpen {
		return err
	} else if err != nil {
		r.Options.Logger.Error("a new root cannot be read yet", "error", err)
	}
	if err := r.checkDistinct(members); err != nil {
		return err
	}
	r.members.Store(&members)
	r.retire()
	return nil
}

// dismiss stops the roots that a change has not left in the set: old ones, or new ones that it refused.
func (r *Roots) dismiss(old, proposed []*Root) {
	for _, root := range old {
		if !slices.Contains(r.All(), root) {
			root.close()
			r.left = append(r.left, root.places)
		}
	}
	for _, root := range proposed {
		if !slices.Contains(r.All(), root) && !slices.Contains(old, root) {
			root.close()
			r.closeStores(root.places)
		}
	}
}

func (r *Roots) closeStores(places *store.Places) {
	if err := places.Close(); err != nil {
		r.Options.Logger.Debug("a store could not be closed", "root", places.Root.Location.String(), "error", err)
	}
}

func (r *Roots) member(ctx context.Context, spec string, old []*Root) (*Root, error) {
	name, location, err := splitSpec(spec)
	if err != nil {
		return nil, err
	}
	if r.named && !validName.MatchString(name) {
		return nil, fault.Usage.Errorf("%q cannot name a root; write NAME=ROOT, with up to 64 letters, digits, dots, dashes and underscores", name)
	}
	if at := slices.IndexFunc(old, func(root *Root) bool { return root.Name == name && root.Location() == location }); at >= 0 {
		return old[at], nil
	}
	// The store gives up a little before the caller does, so that the error can say why.
	places, err := store.OpenPlaces(ctx, location, r.Options.Timeout*4/5, r.Options.AllowData)
	if err != nil {
		return nil, err
	}
	return newRoot(r, name, places), nil
}

func (r *Roots) checkDistinct(members []*Root) error {
	for i, a := range members {
		for _, b := range members[:i] {
			switch {
			case a.Location().Identity() == b.Location().Identity():
				return fault.Usage.Errorf("the root %s is given twice", a.Location())
			case strings.EqualFold(a.Name, b.Name):
				return fault.Usage.Errorf("%s and %s are both named %s; give each a name of its own, as NAME=ROOT", b.Location(), a.Location(), a.Name)
			case r.Options.Union && a.Known() != nil && b.Known() != nil && a.LakeID() == b.LakeID():
				return fault.Usage.Errorf("%s and %s are one lake given twice, or a lake and its copy, so every row would count twice", b.Location(), a.Location())
			}
		}
	}
	return nil
}

// All returns the roots, by name.
func (r *Roots) All() []*Root { return *r.members.Load() }

// Named reports whether paths and queries name the roots: there are several, or one was given a name.
func (r *Roots) Named() bool { return r.named }

// Root returns the root of a name, or nil.
func (r *Roots) Root(name string) *Root {
	if at := slices.IndexFunc(r.All(), func(root *Root) bool { return root.Name == name }); at >= 0 {
		return r.All()[at]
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
	if all := r.All(); len(all) == 1 && !strings.HasPrefix(label, all[0].Name+"-") {
		return all[0].Lake().At(ctx, label)
	}
	return (&Lake{roots: r}).At(ctx, label)
}

// Check fails if any root's head cannot be confirmed.
func (r *Roots) Check(ctx context.Context) (err error) {
	for _, root := range r.All() {
		if problem := root.Sync(ctx, max(root.staleness, time.Second)); problem != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", root.Name, problem))
		}
	}
	return err
}

// Close stops following the roots, waits for what has been fetched to reach the disk cache, and closes the stores.
func (r *Roots) Close() {
	r.stop()
	for _, root := range r.All() {
		root.close()
	}
	r.running.Wait()
	r.Cache.Close()

	r.changing.Lock()
	defer r.changing.Unlock()
	for _, root := range r.All() {
		r.closeStores(root.places)
	}
	for _, places := range r.left {
		r.closeStores(places)
	}
	r.left = nil
}

// remember returns a value that is costly to make, and never changes for its key.
func remember[V any](ctx context.Context, r *Roots, key any, build func() (V, int64, error)) (V, error) {
	value, err := r.remembered.Load(ctx, key, func() (any, int64, error) { return build() })
	typed, _ := value.(V)
	return typed, err
}
