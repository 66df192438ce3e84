package snapshots

import (
	"context"
	"encoding/hex"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/snapshots/internal/follow"
)

// Root follows one root's head. The head never moves back.
type Root struct {
	Name     string
	id       uint64
	address  string
	roots    *Roots
	places   *catalog.Places
	follower *follow.Follower

	// mirror is set if the root is one of origin's mirrors. It then has origin's name, places and follower.
	mirror foreign.Mirror
	origin *Root

	// branch is the newest state that has been seen of the branch that the root shows. It is nil for the main line.
	branch atomic.Pointer[catalog.Catalog]
	// trunk is set if the root is one of trunk's branches. It then has trunk's name, places and follower.
	trunk *Root

	// mu guards the rest.
	mu       sync.Mutex
	mirrors  map[foreign.Mirror]*Root
	tables   map[uint64]*TableData
	branches map[uint64]*Root
}

// rootsOpened numbers the roots of this process.
var rootsOpened atomic.Uint64

// newRoot takes the text that named the root, by which a source would be opened.
func newRoot(roots *Roots, name, text string, places *catalog.Places) *Root {
	r := &Root{
		Name:     name,
		id:       rootsOpened.Add(1),
		address:  text,
		roots:    roots,
		places:   places,
		mirrors:  map[foreign.Mirror]*Root{},
		tables:   map[uint64]*TableData{},
		branches: map[uint64]*Root{},
	}

	options := follow.Options{
		Name:      name,
		Store:     places.Root,
		Caches:    roots.caches,
		Staleness: roots.Options.stalenessAt(places.Root.Location),
		Timeout:   roots.Options.Timeout,
		Logger:    roots.Options.Logger,
		Retired:   roots.retire,
		Running:   &roots.running,
	}
	if roots.Options.Sources != nil {
		options.OpenSource = func(ctx context.Context, noRoot error) (foreign.Lake, error) { return r.openSource(ctx, text, noRoot) }
	}
	r.follower = follow.Start(roots.life, options)
	return r
}

// ID tells the root from every other that this process has opened, whatever their names and locations.
// Its address would not: that is used again once a root that has left the set has been collected.
func (r *Root) ID() uint64 { return r.id }

// Location is where the root is.
func (r *Root) Location() Location { return r.places.Root.Location }

// Address is the text that named the root, with its settings and any password. It is plumbing.
func (r *Root) Address() string { return r.address }

// Places are the root's store and the prefixes that it may use besides. They are plumbing.
func (r *Root) Places() *catalog.Places { return r.places }

// Lake is the root on its own.
func (r *Root) Lake() *Lake { return &Lake{roots: r.roots, only: r} }

// Known is the newest state that has been seen. It is nil if the root has never been reached, or is a source. It is plumbing.
func (r *Root) Known() *catalog.Catalog {
	if r.Branch() != nil {
		return r.knownBranch()
	}
	return r.follower.Known()
}

// Head has the number and the time of the newest snapshot that has been seen. It is nil if the root has never been reached.
func (r *Root) Head() *catalog.HeadRecord {
	if r.mirror != nil {
		return nil
	}
	if r.Branch() != nil {
		return r.knownBranch().Head
	}
	return r.follower.Head()
}

// LakeID is the random id that the root got when it was made. It is empty if the root has never been reached, or is a source.
func (r *Root) LakeID() string {
	if r.mirror != nil {
		return r.mirror.ID()
	}
	known := r.Known()
	if known == nil {
		return ""
	}

	id := hex.EncodeToString(known.View().Lake())
	if branch := r.Branch(); branch != nil { // whose snapshots have the same numbers as others
		return fmt.Sprint(id, "-", branch.Id)
	}
	return id
}

// Health returns how long ago the head was confirmed, and the error of the last sync if that failed.
func (r *Root) Health() (time.Duration, error) { return r.follower.Health() }

// Sync makes sure that Known has every commit older than maxAge. Callers share requests.
func (r *Root) Sync(ctx context.Context, maxAge time.Duration) error {
	return r.follower.Sync(ctx, maxAge)
}

// Read runs work on the newest state that has been seen. If gc has taken an SST from under it, work
// is run again on a newer one.
//
// Read is plumbing, exported for rlfs's own jobs that walk a whole catalog.
func (r *Root) Read(ctx context.Context, work func(*catalog.Catalog) error) error {
	if r.mirror != nil {
		return r.mirror.Read(ctx, work)
	}
	return catalog.ReadFunc(r.follower.Read).On(r.Branch())(ctx, work)
}

// Data opens the root's objects. It is plumbing.
//
// If the root has never been reached, reads through the result fail for good, since the cache needs the lake's id.
func (r *Root) Data() catalog.Data {
	if r.mirror != nil {
		return r.mirror.Data()
	}
	known := r.Known()
	if known == nil {
		return catalog.NewData(r.places, r.roots.Cache, nil, r.refuseRead)
	}
	return catalog.NewData(r.places, r.roots.Cache, known.View().Lake(), r.follower.Read)
}

func (r *Root) refuseRead(context.Context, func(*catalog.Catalog) error) error {
	return fmt.Errorf("%w: the root %s had not been reached when its data was opened", ErrUnavailable, r.Name)
}

// Usage adds up the sizes and the counts of the files of all tables, at the newest head that has been seen.
// A source counts as empty, since most of its tables may never be opened.
func (r *Root) Usage(ctx context.Context) (bytes, files int64, err error) {
	if r.IsSource() {
		return 0, 0, nil
	}
	tables, err := catalog.Ask(ctx, r.Read, func(c *catalog.Catalog) ([]*catalog.Table, error) { return c.Tables(ctx, c.Head.Snapshot) })
	if err != nil {
		return 0, 0, err
	}

	for _, table := range tables {
		bytes += table.Bytes
		files += table.Files
	}
	return bytes, files, nil
}

// closeSource may be called once no sync is running.
func (r *Root) closeSource() {
	if source := r.source(); source != nil {
		source.Close()
	}
}

func (r *Root) closeStores() {
	if err := r.places.Close(); err != nil {
		r.roots.Options.Logger.Debug("a store could not be closed", "root", r.Location().String(), "error", err)
	}
}
