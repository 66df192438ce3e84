// Package layout tells what a folder holds from a few of the names in it: a table, other folders, or nothing to read.
// docs/sources/folders.md has the rules.
package layout

import (
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// Kind is what a folder is.
type Kind int

// The kinds.
const (
	// Nothing has no table in it, however deep.
	Nothing Kind = iota
	Delta
	Iceberg
	// Parquet is a table of plain files, which may lie in subfolders.
	Parquet
	// Folders has no rows of its own, but its subfolders may.
	Folders
	// Unreadable is a table, or a part of one, that cannot be shown.
	Unreadable
)

// Folder is what a probe found.
type Folder struct {
	Kind Kind
	// Problem says why it is Unreadable. Folders have one if all that is in them is so.
	Problem error
	// Examples are a few of the names in a folder that is Nothing.
	Examples []string
}

// firstNames is how many of a folder's names are looked at. More would make a large table slower to probe.
const firstNames = 200

// Probe looks at a folder ("" or ending in "/"). It makes one request for most tables, and at most five for any folder.
func Probe(ctx context.Context, objects *store.Store, folder string) (Folder, error) {
	level, err := objects.ListLevel(ctx, folder, "", firstNames)
	if err != nil {
		return Folder{}, err
	}
	p := &probe{objects: objects, folder: folder, level: level, subfolders: Subfolders(objects, level)}
	if p.has(deltaLog) { // which also wins for a table that has Iceberg's metadata beside it
		return Folder{Kind: Delta}, nil
	}

	if err := p.lookDeeper(ctx); err != nil {
		return Folder{}, err
	}
	switch {
	case p.isDelta:
		return Folder{Kind: Delta}, nil
	case p.isIceberg:
		return Folder{Kind: Iceberg}, nil
	}

	if err := p.takeSample(ctx); err != nil {
		return Folder{}, err
	}
	return p.judge(ctx)
}

// Subfolders returns the names of those in a level that may be tables or schemas.
func Subfolders(objects *store.Store, level store.Level) (subfolders []string) {
	mounts := mountsIn(objects.Location)
	for _, key := range level.Folders {
		name := path.Base(key)
		if !hive.IsHidden(name) && !mounts[key] && store.CheckKey(name) == nil {
			subfolders = append(subfolders, name)
		}
	}
	return subfolders
}

const (
	deltaLog        = "_delta_log/"
	icebergMetadata = "metadata/"
	hudiMetadata    = ".hoodie/"
)

// probe is one call of Probe.
type probe struct {
	objects    *store.Store
	folder     string
	level      store.Level
	subfolders []string

	isDelta, isIceberg bool
	sample             *sample
}

func (p *probe) has(subfolder string) bool {
	return slices.Contains(p.level.Folders, p.folder+subfolder)
}

// mayHave also counts a subfolder that the first page has not reached.
func (p *probe) mayHave(subfolder string) bool {
	key := p.folder + subfolder
	isPassed := slices.ContainsFunc(p.level.Folders, func(other string) bool { return other > key }) ||
		slices.ContainsFunc(p.level.Objects, func(other store.Info) bool { return other.Key > key })
	return p.has(subfolder) || p.level.Next != "" && !isPassed
}

// lookDeeper makes, all at once, the requests that the first page calls for.
func (p *probe) lookDeeper(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	if p.mayHave(deltaLog) {
		group.Go(func() (err error) {
			p.isDelta, err = isDelta(ctx, p.objects, p.folder)
			return err
		})
	}
	if p.mayHave(icebergMetadata) {
		group.Go(func() (err error) {
			p.isIceberg, err = isIceberg(ctx, p.objects, p.folder)
			return err
		})
	}
	if !p.has(icebergMetadata) { // with which the sample is seldom needed
		group.Go(func() error { return p.takeSample(ctx) })
	}
	return group.Wait()
}

func isDelta(ctx context.Context, objects *store.Store, folder string) (bool, error) {
	level, err := objects.ListLevel(ctx, folder+deltaLog, "", 1)
	return len(level.Objects)+len(level.Folders) > 0, err
}

func isIceberg(ctx context.Context, objects *store.Store, folder string) (bool, error) {
	level, err := objects.ListLevel(ctx, folder+icebergMetadata, "", hive.SampleSize)
	belongsToIceberg := func(object store.Info) bool {
		return hive.IsIcebergMetadata(path.Base(object.Key)) || strings.HasSuffix(object.Key, ".avro")
	}
	return slices.ContainsFunc(level.Objects, belongsToIceberg), err
}

func (p *probe) location() store.Location { return p.objects.Location.Join(p.folder) }
