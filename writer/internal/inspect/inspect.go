// Package inspect describes a root, and what gc and compaction would gain, without being its writer.
// It only reads, but it lies on the write side because it asks gc and plan for their estimates.
package inspect

import (
	"context"
	"encoding/hex"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/presence"
)

// Status is a root as rlfs status shows it.
type Status struct {
	Root     string           `json:"root"`
	LakeID   string           `json:"lake_id"`
	Format   int              `json:"format"`
	Head     int64            `json:"head"`
	HeadTime time.Time        `json:"head_time"`
	Oldest   int64            `json:"oldest"`
	Tags     map[string]int64 `json:"tags"`
	Branches []string         `json:"branches"`
	// Writer is nil if the last one closed.
	Writer *Holder `json:"writer"`
	// StoredBytes is the data that rlfs wrote and gc has not deleted, and AdoptedBytes the data that is used in place.
	StoredBytes  int64         `json:"stored_bytes"`
	AdoptedBytes int64         `json:"adopted_bytes"`
	CatalogBytes int64         `json:"catalog_bytes"`
	Tables       []TableStatus `json:"tables"`
	// Collectable is what gc would free, with the default grace.
	Collectable *api.CollectResponse `json:"-"`
}

// Holder is the writer that has a root, or had it and did not close.
type Holder struct {
	Live     bool      `json:"live"`
	Host     string    `json:"host"`
	PID      int64     `json:"pid"`
	Socket   string    `json:"socket"`
	LastSeen time.Time `json:"last_seen"`
}

// TableStatus is a table's size at the head, and what compaction would gain.
type TableStatus struct {
	Table                string `json:"table"`
	Rows                 int64  `json:"rows"`
	Files                int64  `json:"files"`
	Bytes                int64  `json:"bytes"`
	FilesAfterCompaction int64  `json:"files_after_compaction"`
	StraddlingFiles      int64  `json:"straddling_files"`
	DeadBytes            int64  `json:"dead_bytes"`
}

// Collectable reports what gc would free.
func Collectable(ctx context.Context, root string, grace time.Duration, options Options) (*api.CollectResponse, error) {
	return ask(ctx, root, options, func(objects *store.Store, current *catalog.Catalog) (*api.CollectResponse, error) {
		return gc.Estimate(ctx, objects, current, time.Now(), grace)
	})
}

// Describe returns a root's status.
func Describe(ctx context.Context, root string, options Options) (*Status, error) {
	return ask(ctx, root, options, func(objects *store.Store, current *catalog.Catalog) (*Status, error) {
		line, err := current.Branch(options.Branch)
		if err != nil {
			return nil, err
		}
		return describe(ctx, objects, line)
	})
}

func describe(ctx context.Context, objects *store.Store, current *catalog.Catalog) (*Status, error) {
	s := &Status{
		Root:     objects.Location.String(),
		LakeID:   hex.EncodeToString(current.View().Lake()),
		Format:   current.View().Format(),
		Head:     current.Head.Snapshot,
		HeadTime: time.UnixMicro(current.Head.Micros).UTC(),
		Oldest:   current.Head.Oldest,
		Tags:     map[string]int64{},
		Branches: branchNames(current),
		Tables:   []TableStatus{},
	}

	// Each of these fills in fields of its own.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.findWriter(ctx, objects, current.View()) })
	group.Go(func() error { return s.measureData(ctx, current) })
	group.Go(func() error { return s.measureCatalog(ctx, objects) })
	group.Go(func() error { return s.listTags(ctx, current) })
	group.Go(func() error { return s.listTables(ctx, current) })
	group.Go(func() (err error) {
		s.Collectable, err = gc.Estimate(ctx, objects, current.MainLine(), time.Now(), gc.DefaultGrace)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Status) findWriter(ctx context.Context, objects *store.Store, view *lsm.View) error {
	epoch, holder := view.Holder()
	if holder == nil {
		return nil
	}
	beat, err := presence.LastBeat(ctx, objects, epoch, holder)
	if err != nil {
		return err
	}

	live := !presence.HasExited(holder) && time.Since(beat) < presence.Expiry
	s.Writer = &Holder{Live: live, Host: holder.Host, PID: holder.Pid, Socket: holder.Socket, LastSeen: beat.UTC()}
	return nil
}

func (s *Status) measureData(ctx context.Context, current *catalog.Catalog) error {
	for object, err := range current.Objects(ctx, "") {
		if err != nil {
			return err
		}
		isAdopted := object.Version != ""
		switch {
		case !isAdopted:
			s.StoredBytes += object.Size
		case !object.Condemned:
			s.AdoptedBytes += object.Size
		}
	}
	return nil
}

func (s *Status) measureCatalog(ctx context.Context, objects *store.Store) error {
	for _, folder := range []string{lsm.LogFolder, lsm.ManifestFolder, lsm.SSTFolder} {
		for info, err := range objects.Walk(ctx, folder, "") {
			if err != nil {
				return err
			}
			s.CatalogBytes += info.Size
		}
	}
	return nil
}

func branchNames(current *catalog.Catalog) []string {
	names := []string{}
	for _, branch := range current.MainLine().Head.Branches {
		names = append(names, branch.Name)
	}
	return names
}

func (s *Status) listTags(ctx context.Context, current *catalog.Catalog) error {
	tags, err := current.Tags(ctx)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		s.Tags[tag.Name] = tag.Snapshot
	}
	return nil
}

func (s *Status) listTables(ctx context.Context, current *catalog.Catalog) error {
	tables, err := current.Tables(ctx, s.Head)
	if err != nil {
		return err
	}

	for _, table := range tables {
		gain, err := plan.EstimateCompaction(ctx, current, table)
		if err != nil {
			return err
		}
		s.Tables = append(s.Tables, TableStatus{
			Table:                table.FullName().String(),
			Rows:                 table.Rows,
			Files:                table.Files,
			Bytes:                table.Bytes,
			FilesAfterCompaction: gain.FilesAfter,
			StraddlingFiles:      gain.Straddling,
			DeadBytes:            gain.DeadBytes,
		})
	}
	return nil
}
