package stage

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sort"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/records"
)

const (
	// A file with this many new bytes gets an object of its own; smaller ones share a pack.
	ownObjectFrom = 1 << 20
	packSize      = 32 << 20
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
	body := newObjectBody(files)
	if body.size == 0 {
		return nil
	}

	extension := ".pack"
	if len(files) == 1 && body.size == files[0].Size {
		extension = ".parquet" // and any tool can read it where it is
	}
	object := &records.ObjectUse{Name: j.NewObject(extension), Size: body.size}

	checksums, err := body.checksums()
	if err != nil {
		return err
	}
	if err := j.Data.Places.Root.Put(ctx, object.Name, io.NewSectionReader(body, 0, body.size)); err != nil {
		return err
	}
	j.noteWritten(object.Name, Written{Size: object.Size, Checksums: checksums})

	next := fragment{object: object}
	for _, f := range files {
		f.fragments = f.movedFragments(fragment.isLocal, &next)
	}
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

// objectBody reads the local fragments of some files, end to end.
type objectBody struct {
	fragments []fragment
	// ends has the offset after each fragment.
	ends []int64
	size int64
}

func newObjectBody(files []*File) *objectBody {
	body := &objectBody{}
	for _, f := range files {
		for _, frag := range f.selectFragments(fragment.isLocal) {
			body.size += frag.length
			body.fragments = append(body.fragments, frag)
			body.ends = append(body.ends, body.size)
		}
	}
	return body
}

func (b *objectBody) ReadAt(out []byte, offset int64) (n int, err error) {
	first := sort.Search(len(b.ends), func(i int) bool { return b.ends[i] > offset })
	for i := first; n < len(out); i++ {
		if i == len(b.fragments) {
			return n, io.EOF
		}

		frag := b.fragments[i]
		leftInFragment := b.ends[i] - offset - int64(n)
		count := int(min(int64(len(out)-n), leftInFragment))
		if err := readLocal(out[n:n+count], frag.path, frag.offset+frag.length-leftInFragment); err != nil {
			return n, err
		}
		n += count
	}
	return n, nil
}

// readLocal fills a buffer. It opens the file each time, since a pack may have more than a process can keep open.
func readLocal(out []byte, path string, offset int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	_, err = file.ReadAt(out, offset)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// checksums returns that of each block.
func (b *objectBody) checksums() (sums []uint32, err error) {
	const readSize = 16 * blockcache.BlockSize
	blocks := make([]byte, min(b.size, readSize))
	for offset := int64(0); offset < b.size; offset += readSize {
		data := blocks[:min(readSize, b.size-offset)]
		if _, err := b.ReadAt(data, offset); err != nil {
			return nil, err
		}
		for block := range slices.Chunk(data, blockcache.BlockSize) {
			sums = append(sums, blockcache.Checksum(block))
		}
	}
	return sums, nil
}
