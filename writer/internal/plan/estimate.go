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
func EstimateCompaction(ctx context.Context, current *catalog.Catalog, t *catalog.Table) (Gain, error) {
	definition, err := current.Definition(ctx, t.ID, t.Definition)
	if err != nil {
		return Gain{}, err
	}
	entries, err := current.Files(ctx, t)
	if err != nil {
		return Gain{}, err
	}

	const atOnce = 4096 // so that the stats of a million files are not all in memory
	e := &estimate{keys: partitioning.KeysOf(definition), smallBytes: map[string]int64{}, dead: deadBytes{}}
	for page := range slices.Chunk(entries, atOnce) {
		if err := EachStoredFile(ctx, current, t.ID, page, nil, e.addFile); err != nil {
			return Gain{}, err
		}
	}
	if err := e.dead.keepFreeable(ctx, current); err != nil {
		return Gain{}, err
	}

	for _, size := range e.smallBytes {
		e.FilesAfter += 1 + size/stage.TargetSize
	}
	for _, size := range e.dead {
		e.DeadBytes += size
	}
	return e.Gain, nil
}

// estimate is a Gain that is being added up.
type estimate struct {
	Gain
	keys []partitioning.Key
	// smallBytes has, for each partition, the size of the files that would be merged.
	smallBytes map[string]int64
	dead       deadBytes
}

func (e *estimate) addFile(f StoredFile) {
	file := f.Record
	e.dead.count(file.Objects)

	var partition string
	for _, key := range e.keys {
		value, known := key.OfFile(file.Partition, f.Stats, file.Rows)
		if !known {
			e.Straddling++
			e.FilesAfter++
			return
		}
		partition += "/" + key.Segment(value)
	}

	if IsSmall(file.Size, stage.TargetSize) {
		e.smallBytes[partition] += file.Size - file.FooterSize
	} else {
		e.FilesAfter++
	}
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

func (d deadBytes) in(object string) bool { return d[object] > 0 }

func (d deadBytes) inAny(uses []*records.ObjectUse) bool {
	return slices.ContainsFunc(uses, func(use *records.ObjectUse) bool { return d.in(use.Name) })
}

// keepFreeable forgets the objects that have no dead bytes, and those that gc may not delete.
func (d deadBytes) keepFreeable(ctx context.Context, current *catalog.Catalog) error {
	maps.DeleteFunc(d, func(_ string, size int64) bool { return size <= 0 })
	for name := range d {
		object, err := current.Object(ctx, name)
		if err != nil {
			return err
		}
		if !object.GetOwned() {
			delete(d, name)
		}
	}
	return nil
}
