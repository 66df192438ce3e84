package writer

import (
	"context"
	"encoding/hex"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/presence"
	"github.com/rlfs/rlfs/writer/internal/service"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// The defaults of a writer's work.
const (
	DefaultMemory     = service.DefaultMemory
	DefaultGrace      = gc.DefaultGrace
	DefaultTargetSize = stage.TargetSize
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

// read runs work on a root's newest state, without being its writer.
func read(ctx context.Context, root string, options Options, work func(*store.Store, *catalog.Catalog) error) error {
	location, err := store.Parse(root)
	if err != nil {
		return err
	}
	roots, err := snapshots.Open(ctx, []string{location.URL()}, snapshots.Options{Timeout: options.Timeout, Logger: options.Logger})
	if err != nil {
		return err
	}
	defer roots.Close()
	only := roots.All()[0]
	return only.Read(ctx, func(current *catalog.Catalog) error { return work(only.Places().Root, current) })
}

// Collectable reports what gc would free. It only reads.
func Collectable(ctx context.Context, root string, grace time.Duration, options Options) (report *api.CollectResponse, err error) {
	err = read(ctx, root, options, func(objects *store.Store, current *catalog.Catalog) error {
		report, err = gc.Estimate(ctx, objects, current, time.Now(), grace)
		return err
	})
	return report, err
}

// Inspect describes a root. It only reads.
func Inspect(ctx context.Context, root string, options Options) (s *Status, err error) {
	err = read(ctx, root, options, func(objects *store.Store, current *catalog.Catalog) error {
		s = &Status{
			Root: objects.Location.String(), LakeID: hex.EncodeToString(current.View().Lake()), Format: lsm.FormatVersion, Tags: map[string]int64{}, Tables: []TableStatus{},
			Head: current.Head.Snapshot, HeadTime: time.UnixMicro(current.Head.Micros).UTC(), Oldest: current.Head.Oldest,
		}
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return s.findWriter(ctx, objects, current.View()) })
		group.Go(func() error { return s.measure(ctx, objects, current) })
		group.Go(func() error { return s.listTables(ctx, current) })
		group.Go(func() (err error) {
			s.Collectable, err = gc.Estimate(ctx, objects, current, time.Now(), DefaultGrace)
			return err
		})
		return group.Wait()
	})
	return s, err
}

func (s *Status) findWriter(ctx context.Context, objects *store.Store, view *lsm.View) error {
	epoch, holder := view.Holder()
	if holder == nil {
		return nil
	}
	beat, err := presence.LastBeat(ctx, objects, epoch, holder)
	live := !presence.HasExited(holder) && time.Since(beat) < presence.Expiry
	s.Writer = &Holder{Live: live, Host: holder.Host, PID: holder.Pid, Socket: holder.Socket, LastSeen: beat.UTC()}
	return err
}

func (s *Status) measure(ctx context.Context, objects *store.Store, current *catalog.Catalog) error {
	for object, err := range current.Objects(ctx, "") {
		switch {
		case err != nil:
			return err
		case object.Version == "":
			s.StoredBytes += object.Size
		case !object.Condemned:
			s.AdoptedBytes += object.Size
		}
	}
	for _, folder := range []string{lsm.LogFolder, lsm.ManifestFolder, lsm.SSTFolder} {
		for info, err := range objects.Walk(ctx, folder, "") {
			if s.CatalogBytes += info.Size; err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Status) listTables(ctx context.Context, current *catalog.Catalog) error {
	tags, err := current.Tags(ctx)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		s.Tags[tag.Name] = tag.Snapshot
	}
	tables, err := current.Tables(ctx, s.Head)
	for i := 0; err == nil && i < len(tables); i++ {
		var gain plan.Gain
		t := tables[i]
		gain, err = plan.EstimateCompaction(ctx, current, t)
		s.Tables = append(s.Tables, TableStatus{t.FullName().String(), t.Rows, t.Files, t.Bytes, gain.FilesAfter, gain.Straddling, gain.DeadBytes})
	}
	return err
}
