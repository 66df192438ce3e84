package holders

import (
	"cmp"
	"slices"

	"github.com/rlfs/rlfs/catalog"
)

// objects says, by name, what the files on record use of each object.
type objects map[string]*object

type object struct {
	size int64
	// used has the ranges of the files that lack the rows.
	used []*catalog.Extent
	// oldFooters has the bytes that files account for besides their extents, by where each file starts in the object.
	// Those hold no removed value.
	oldFooters map[int64]int64
	// isClean is nil until it has been worked out.
	isClean *bool
}

// add returns the names of a file's objects.
func (all objects) add(f *catalog.FileRecord, hasRows bool) (names []string) {
	for at, use := range f.Objects {
		names = append(names, use.Name)
		if all[use.Name] == nil {
			all[use.Name] = &object{size: use.Size, oldFooters: map[int64]int64{}}
		}
		if !hasRows {
			extents := slices.DeleteFunc(slices.Clone(f.Extents), func(e *catalog.Extent) bool { return int(e.Object) != at })
			all[use.Name].account(extents, use.Held)
		}
	}
	return names
}

func (o *object) account(extents []*catalog.Extent, held int64) {
	for _, extent := range extents {
		held -= extent.Length
	}
	o.used = append(o.used, extents...)
	if held > 0 {
		o.oldFooters[extents[0].Offset] = max(o.oldFooters[extents[0].Offset], held)
	}
}

// suspect returns those of some objects that have bytes for which no file without the rows accounts.
func (all objects) suspect(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		o := all[name]
		if o.isClean == nil {
			o.isClean = new(o.accounted() >= o.size)
		}
		return *o.isClean
	})
}

func (o *object) accounted() (bytes int64) {
	slices.SortFunc(o.used, func(a, b *catalog.Extent) int { return cmp.Compare(a.Offset, b.Offset) })
	var reached int64
	for _, extent := range o.used {
		end := extent.Offset + extent.Length
		bytes += max(end-max(reached, extent.Offset), 0)
		reached = max(reached, end)
	}

	for _, length := range o.oldFooters {
		bytes += length
	}
	return bytes
}
