package snapshots

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Snapshot is one snapshot of one root.
type Snapshot struct {
	Root   *Root
	Number int64
}

// Read is Root.Read, unless the snapshot has expired. It is plumbing.
func (s Snapshot) Read(ctx context.Context, work func(*catalog.Catalog) error) error {
	return s.Root.Read(ctx, func(c *catalog.Catalog) error {
		if err := c.CheckKept(ctx, s.Number); err != nil {
			return err
		}
		return work(c)
	})
}

// Record returns the snapshot's time, author, message and changes.
func (s Snapshot) Record(ctx context.Context) (catalog.Snapshot, error) {
	return askIndex(ctx, s.Root, func(c foreign.Index) (catalog.Snapshot, error) { return c.Snapshot(ctx, s.Number) })
}

// Time is when the snapshot was made. For the head, that takes no read.
func (s Snapshot) Time(ctx context.Context) (time.Time, error) {
	if known := s.Root.Head(); known != nil && known.Snapshot == s.Number {
		return time.UnixMicro(known.Micros), nil
	}

	record, err := s.Record(ctx)
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMicro(record.Micros), nil
}

// Tables returns the state of every table at the snapshot, by name.
func (s Snapshot) Tables(ctx context.Context) ([]*catalog.Table, error) {
	return catalog.Ask(ctx, s.Read, func(c *catalog.Catalog) ([]*catalog.Table, error) { return c.Tables(ctx, s.Number) })
}

// Point is a snapshot of each of a lake's roots, or of those that its label names.
type Point struct {
	Lake  *Lake
	Parts []Snapshot
}

// Label is the point's name under @snapshot.
func (p Point) Label() string {
	parts := make([]string, len(p.Parts))
	for i, s := range p.Parts {
		parts[i] = strconv.FormatInt(s.Number, 10)
		if p.Lake.IsUnion() {
			parts[i] = s.Root.Name + "-" + parts[i]
		}
	}
	return strings.Join(parts, ",")
}

// RootsID tells a point from one of the same label whose roots have since been replaced by others.
func (p Point) RootsID() string {
	ids := make([]string, len(p.Parts))
	for i, s := range p.Parts {
		ids[i] = strconv.FormatUint(s.Root.ID(), 10)
		if source := s.Root.source(); source != nil { // which may itself have been replaced, or have lost its mirrors
			ids[i] += fmt.Sprintf("/%d/%d", source.Head().RetentionChanges, source.Losses())
		}
	}
	return strings.Join(ids, ",")
}

// TableExpiries is zero unless some table's own history may have been expired past the point. It then grows with each
// such expiry, the only thing that changes what a point shows. It is plumbing.
func (p Point) TableExpiries() (count int64) {
	for _, s := range p.Parts {
		if head := s.Root.Head(); s.Number < head.GetLatestTableExpiry() {
			count += head.TableExpiries
		}
	}
	return count
}

// Check fails if the point has expired, or a root of it has left the set.
func (p Point) Check(ctx context.Context) error {
	for _, s := range p.Parts {
		if p.Lake.roots.Root(s.Root.Name) != s.Root.member() {
			return fault.NotFound.Errorf("the root %s has been removed", s.Root.Name)
		}
		if err := s.checkKept(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Time is that of the point's newest snapshot.
func (p Point) Time(ctx context.Context) (time.Time, error) {
	micros := make([]int64, len(p.Parts))
	err := each(p.Parts, func(i int, s Snapshot) error {
		made, err := s.Time(ctx)
		if err != nil {
			return err
		}
		micros[i] = made.UnixMicro()
		return nil
	})
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMicro(slices.Max(micros)), nil
}
