package plan

import (
	"context"
	"maps"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Gain is what compacting a table with the default target size would come to.
type Gain struct {
	FilesAfter int64
	// Straddling counts the files that may hold rows of several partitions.
	Straddling int64
	// DeadBytes lie in objects that the table keeps alive, and no live file needs them.
	DeadBytes int64
}

// EstimateCompaction works from the catalog alone.
func EstimateCompaction(ctx context.Context, current *catalog.Catalog, t *catalog.Table) (gain Gain, err error) {
	definition, err := current.Definition(ctx, t.ID, t.Definition)
	if err != nil {
		return gain, err
	}
	entries, err := current.Files(ctx, t)
	if err != nil {
		return gain, err
	}
	partitions, smallBytes, dead := partitioning.KeysOf(definition), map[string]int64{}, deadBytes{}
	for page := range slices.Chunk(entries, 4096) {
		stats := make([]*records.Stats, len(page))
		if err := current.EachStats(ctx, t.ID, page, func(i int, s *records.Stats) error { stats[i] = s; return nil }); err != nil {
			return gain, err
		}
		err := current.EachFile(ctx, t.ID, page, func(i int, file *records.File) error {
			dead.count(file.Objects)
			var partition string
			placed := true
			for _, key := range partitions {
				value, known := key.OfFile(file.Partition, stats[i], file.Rows)
				partition, placed = partition+"/"+key.Segment(value), placed && known
			}
			if !placed {
				gain.Straddling++
			}
			if placed && IsSmall(file.Size, stage.TargetSize) {
				smallBytes[partition] += file.Size - file.FooterSize
			} else {
				gain.FilesAfter++
			}
			return nil
		})
		if err != nil {
			return gain, err
		}
	}
	for _, bytes := range smallBytes {
		gain.FilesAfter += 1 + bytes/stage.TargetSize
	}
	err = dead.keepFreeable(ctx, current)
	for _, bytes := range dead {
		gain.DeadBytes += bytes
	}
	return gain, err
}

// deadBytes holds, for each object, the bytes that no counted file accounts for.
type deadBytes map[string]int64

func (d deadBytes) count(uses []*records.ObjectUse) {
	for _, use := range uses {
		if _, seen := d[use.Name]; !seen {
			d[use.Name] = use.Size
		}
		d[use.Name] -= use.Held
	}
}

// keepFreeable leaves the objects that gc could delete but for a part that a live file uses.
func (d deadBytes) keepFreeable(ctx context.Context, current *catalog.Catalog) error {
	maps.DeleteFunc(d, func(_ string, bytes int64) bool { return bytes <= 0 })
	for name := range d {
		if object, err := current.Object(ctx, name); err != nil {
			return err
		} else if !object.GetOwned() {
			delete(d, name)
		}
	}
	return nil
}
