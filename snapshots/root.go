package snapshots

import (
	"context"
	"encoding/hex"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/snapshots/internal/follow"
)

// Root follows one root's head. The head never moves back.
type Root struct {
	Name     string
	id       uint64
	roots    *Roots
	places   *catalog.Places
	follower *follow.Follower

	// mu guards tables.
	mu     sync.Mutex
	tables map[uint64]*TableData
}

// rootsOpened numbers the roots of this process.
var rootsOpened atomic.Uint64

func newRoot(roots *Roots, name string, places *catalog.Places) *Root {
	follower := follow.Start(roots.life, follow.Options{
		Name:      name,
		Store:     places.Root,
		Caches:    roots.caches,
		Staleness: roots.Options.stalenessAt(places.Root.Location),
		Timeout:   roots.Options.Timeout,
		Logger:    roots.Options.Logger,
		Retired:   roots.retire,
		Running:   &roots.running,
	})
	return &Root{
		Name:     name,
		id:       rootsOpened.Add(1),
		roots:    roots,
		places:   places,
		follower: follower,
		tables:   map[uint64]*TableData{},
	}
}

// ID tells the root from every other that this process has opened, whatever their names and locations.
// Its address would not: that is used again once a root that has left the set has been collected.
func (r *Root) ID() uint64 { return r.id }

// Location is where the root is.
func (r *Root) Location() Location { return r.places.Root.Location }

// Places are the root's store and the prefixes that it may use besides. They are plumbing.
func (r *Root) Places() *catalog.Places { return r.places }

// Lake is the root on its own.
func (r *Root) Lake() *Lake { return &Lake{roots: r.roots, only: r} }

// Known is the newest state that has been seen, or nil if the root has never been reached. It is plumbing.
func (r *Root) Known() *catalog.Catalog { return r.follower.Known() }

// LakeID is the random id that the root got when it was made. It is empty if the root has never been reached.
func (r *Root) LakeID() string {
	known := r.Known()
	if known == nil {
		return ""
	}
	return hex.EncodeToString(known.View().Lake())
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
	return r.follower.Read(ctx, work)
}

// Data opens the root's objects. It is plumbing.
//
// If the root has never been reached, reads through the result fail for good, since the cache needs the lake's id.
func (r *Root) Data() catalog.Data {
	known := r.Known()
	if known == nil {
		return catalog.NewData(r.places, r.roots.Cache, nil, r.refuseRead)
	}
	return catalog.NewData(r.places, r.roots.Cache, known.View().Lake(), r.Read)
}

func (r *Root) refuseRead(context.Context, func(*catalog.Catalog) error) error {
	return fmt.Errorf("%w: the root %s had not been reached when its data was opened", ErrUnavailable, r.Name)
}

// Usage adds up the sizes and the counts of the files of all tables, at the newest head that has been seen.
func (r *Root) Usage(ctx context.Context) (bytes, files int64, err error) {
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
