package stage

import (
	"maps"
	"os"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/records"
)

// LayoutFrom is the size from which a reader fetches a file by columns rather than whole.
const LayoutFrom = 32 << 10

// noObject stands in a recorded extent that is a run of zeros.
const noObject = -1

// File is a Parquet file whose bytes are in the store, on the local disk, or partly in each.
// Apart from Store, PackFooters and Scope, which move its bytes, nothing changes a File: an edit makes another.
type File struct {
	Rows, Size, FooterSize int64
	Stats                  *records.Stats
	Layout                 *records.Layout
	Partition              []*records.PartitionValue

	fragments []fragment
	// tail, if it has a length, is a local copy of the file's last bytes.
	tail fragment
	// held is how many bytes of each object the file counts as using, where that is more than its fragments
	// there. It becomes records.ObjectUse.Held.
	held map[string]int64
}

// Stored is the file that a catalog's record describes.
func Stored(record *records.File, stats *records.Stats) *File {
	f := &File{
		Rows:       record.Rows,
		Size:       record.Size,
		FooterSize: record.FooterSize,
		Stats:      stats,
		Partition:  record.Partition,
		held:       map[string]int64{},
	}
	for _, extent := range record.Extents {
		frag := fragment{offset: extent.Offset, length: extent.Length}
		if extent.Object >= 0 && int(extent.Object) < len(record.Objects) {
			frag.object = record.Objects[extent.Object]
			f.held[frag.object.Name] = frag.object.Held
		}
		f.fragments = append(f.fragments, frag)
	}
	return f
}

// Local is a whole file on the local disk, of which nothing is known yet.
func Local(path string, size int64) *File {
	return &File{Size: size, fragments: []fragment{{path: path, length: size}}}
}

// FromBytes is Local for a file in memory.
func (j *Job) FromBytes(data []byte) (*File, error) {
	path, err := j.TempPath()
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	return Local(path, int64(len(data))), nil
}

// Record describes a file that Store has been given.
func (f *File) Record(origin records.Origin) catalog.NewFile {
	record := &records.File{Size: f.Size, Rows: f.Rows, FooterSize: f.FooterSize, Origin: origin, Partition: f.Partition}
	record.Objects, record.Extents = extentsOf(f.fragments)
	for _, use := range record.Objects {
		use.Held = max(use.Held, f.held[use.Name])
	}
	return catalog.NewFile{File: record, Stats: f.Stats, Layout: f.Layout}
}

// extentsOf gives stored fragments the form of a record, in which an extent names its object by a position in a list.
func extentsOf(fragments []fragment) (objects []*records.ObjectUse, extents []*records.Extent) {
	positions := map[string]int32{}
	for _, frag := range fragments {
		extent := &records.Extent{Object: noObject, Offset: frag.offset, Length: frag.length}
		extents = append(extents, extent)
		if frag.object == nil {
			continue
		}

		at, isListed := positions[frag.object.Name]
		if !isListed {
			at = int32(len(objects))
			positions[frag.object.Name] = at
			objects = append(objects, unheld(frag.object))
		}
		extent.Object = at
		objects[at].Held += frag.length
	}
	return objects, extents
}

// unheld is a copy of what a file's record says of an object, less what it says of that file.
func unheld(use *records.ObjectUse) *records.ObjectUse {
	return &records.ObjectUse{Name: use.Name, Size: use.Size, Version: use.Version, BlockSize: use.BlockSize, ByColumn: use.ByColumn}
}

// described returns a copy of a file with what its labelled footer says. Whether a column has a NaN
// is seldom in a footer, so that is taken, by id, from hasNaN.
func (f *File) described(parsed *footer.Footer, hasNaN map[int64]bool) *File {
	out := &File{
		Rows:       parsed.Rows,
		Size:       f.Size,
		FooterSize: parsed.Size,
		Stats:      parsed.Stats(parsed.Groups...),
		Partition:  f.Partition,
		fragments:  f.fragments,
		tail:       f.tail,
		held:       maps.Clone(f.held),
	}
	for _, column := range out.Stats.Columns {
		if has, known := hasNaN[column.ColumnId]; known {
			column.HasNan = &has
		}
	}
	if f.Size >= LayoutFrom {
		out.Layout = parsed.Layout()
	}
	return out
}

// knownNaNs says whether each column has a NaN, by id, for the columns of which that is known.
func knownNaNs(stats *records.Stats) map[int64]bool {
	known := map[int64]bool{}
	for _, column := range stats.GetColumns() {
		if column.HasNan != nil {
			known[column.ColumnId] = *column.HasNan
		}
	}
	return known
}
