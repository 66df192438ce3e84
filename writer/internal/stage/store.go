package stage

import (
	"context"
	"io"
	"os"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
)

const (
	// A file with this many new bytes gets an object of its own; smaller ones share a pack.
	ownObjectFrom = 1 << 20
	packSize      = 32 << 20
	// In a large pack that lies by column, a block of the usual size is mostly bytes that the same query wants.
	largePack = 8 << 20
)

// Store puts the local bytes of files in the store.
func (j *Job) Store(ctx context.Context, files []*File) error {
	objects := groupByObject(files)
	return Parallel(ctx, parallelTransfers, len(objects), func(ctx context.Context, i int) error {
		return j.StoreTogether(ctx, objects[i])
	})
}

// groupByObject says which files' local bytes share an object. The last group may be empty.
func groupByObject(files []*File) (objects [][]*File) {
	var pack []*File
	var packed int64
	for _, f := range files {
		size := f.localBytes()
		if size >= ownObjectFrom {
			objects = append(objects, []*File{f})
			continue
		}
		if size == 0 {
			continue
		}

		pack = append(pack, f)
		packed += size
		if packed >= packSize {
			objects = append(objects, pack)
			pack = nil
			packed = 0
		}
	}
	return append(objects, pack)
}

// StoreTogether puts the local bytes of files in one object.
func (j *Job) StoreTogether(ctx context.Context, files []*File) error {
	arranged := arrange(files)
	piecesByFile := make([][]piece, len(files))
	for i, f := range files {
		piecesByFile[i] = arranged.cut(f)
	}
	moving := inObjectOrder(piecesByFile)
	body := newObjectBody(moving)
	if body.size == 0 {
		return nil
	}

	extension := catalog.PackExtension
	if len(files) == 1 && body.size == files[0].Size {
		extension = ".parquet" // and any tool can read it where it is
	}
	object := &records.ObjectUse{Name: j.NewObject(extension), Size: body.size, ByColumn: arranged.isByColumn()}
	if err := j.put(ctx, object, body); err != nil {
		return err
	}

	for i, p := range moving {
		p.fragment = fragment{object: object, offset: body.ends[i] - p.length, length: p.length}
	}
	for i, f := range files {
		f.fragments = nil
		for _, p := range piecesByFile[i] {
			f.fragments = appendFragment(f.fragments, p.fragment)
		}
	}
	return nil
}

// put stores an object, and says in its record which blocks it has checksums for.
func (j *Job) put(ctx context.Context, object *records.ObjectUse, body *objectBody) error {
	blockSize := blockcache.FineBlockSize(object.Size)
	if object.ByColumn && object.Size >= largePack {
		blockSize = blockcache.BlockSize
	}
	if blockSize != blockcache.BlockSize {
		object.BlockSize = blockSize
	}

	written, err := body.describe(blockSize)
	if err != nil {
		return err
	}
	if err := j.Data.Places.Root.Put(ctx, object.Name, io.NewSectionReader(body, 0, body.size)); err != nil {
		return err
	}
	j.noteWritten(object.Name, written)
	return nil
}

// Detach returns the same file without the objects that a test picks: its bytes in them are copied.
func (j *Job) Detach(ctx context.Context, f *File, leaves func(object string) bool) (*File, error) {
	moves := func(frag fragment) bool { return frag.object != nil && leaves(frag.object.Name) }
	path, err := j.writeTemp(func(out *os.File) error { return j.copyFragments(ctx, out, 0, f.selectFragments(moves)) })
	if err != nil {
		return nil, err
	}

	detached := *f
	detached.fragments = f.movedFragments(moves, &fragment{path: path})
	return &detached, nil
}
