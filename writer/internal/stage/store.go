package stage

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"strings"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/records"
)

const (
	// A file with this many new bytes gets an object of its own; smaller ones share a pack.
	ownObjectFrom = 1 << 20
	packSize      = 32 << 20
)

func (f *File) localBytes() (n int64) {
	for _, p := range f.parts {
		if p.path != "" {
			n += p.length
		}
	}
	return n
}

// Store puts the local bytes of files in the store.
func (j *Job) Store(ctx context.Context, files []*File) error {
	var objects [][]*File
	var pack []*File
	var packed int64
	for _, f := range files {
		switch size := f.localBytes(); {
		case size >= ownObjectFrom:
			objects = append(objects, []*File{f})
		case size > 0:
			if pack, packed = append(pack, f), packed+size; packed >= packSize {
				objects, pack, packed = append(objects, pack), nil, 0
			}
		}
	}
	const streams = 4
	objects = append(objects, pack)
	return Parallel(ctx, streams, len(objects), func(ctx context.Context, i int) error { return j.StoreTogether(ctx, objects[i]) })
}

// StoreTogether puts the local bytes of files in one object.
func (j *Job) StoreTogether(ctx context.Context, files []*File) error {
	var body localBytes
	for _, f := range files {
		for _, p := range f.parts {
			if p.path != "" {
				body.parts, body.ends = append(body.parts, p), append(body.ends, body.size()+p.length)
			}
		}
	}
	if body.size() == 0 {
		return nil
	}
	extension := ".pack"
	if len(files) == 1 && body.size() == files[0].Size {
		extension = ".parquet" // and any tool can read it where it is
	}
	object := &records.ObjectUse{Name: j.NewObject(extension), Size: body.size()}
	checksums, err := body.checksums()
	if err == nil {
		err = j.Data.Places.Root.Put(ctx, object.Name, io.NewSectionReader(&body, 0, body.size()))
	}
	if err != nil {
		return err
	}
	j.mu.Lock()
	j.written[object.Name] = Written{object.Size, checksums}
	j.mu.Unlock()
	var offset int64
	for _, f := range files {
		var parts []part
		for _, p := range f.parts {
			if p.path != "" {
				p, offset = part{object: object, offset: offset, length: p.length}, offset+p.length
			}
			parts = appendPart(parts, p)
		}
		f.parts = parts
	}
	return nil
}

// localBytes reads parts of local files as if they were one.
type localBytes struct {
	parts []part
	ends  []int64
}

func (b *localBytes) size() int64 {
	if len(b.ends) == 0 {
		return 0
	}
	return b.ends[len(b.ends)-1]
}

func (b *localBytes) ReadAt(out []byte, offset int64) (n int, err error) {
	for i := sort.Search(len(b.ends), func(i int) bool { return b.ends[i] > offset }); n < len(out); i++ {
		if i == len(b.parts) {
			return n, io.EOF
		}
		p, left := b.parts[i], b.ends[i]-offset-int64(n)
		file, err := os.Open(p.path)
		if err != nil {
			return n, err
		}
		read, err := file.ReadAt(out[n:min(int64(len(out)), int64(n)+left)], p.offset+p.length-left)
		if file.Close(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if n += read; err != nil {
			return n, err
		}
	}
	return n, nil
}

func (b *localBytes) checksums() (sums []uint32, err error) {
	buffer := make([]byte, min(b.size(), 16*blockcache.BlockSize))
	for offset := int64(0); offset < b.size(); offset += int64(len(buffer)) {
		data := buffer[:min(int64(len(buffer)), b.size()-offset)]
		if _, err := b.ReadAt(data, offset); err != nil {
			return nil, err
		}
		for block := range slices.Chunk(data, blockcache.BlockSize) {
			sums = append(sums, blockcache.Checksum(block))
		}
	}
	return sums, nil
}

// Step runs work with temporary files of its own, and deletes them afterwards, so that a job over a
// whole table needs the disk space of a few files. The files that work returns outlast it: large
// ones go to the store at once, and small ones wait to be packed.
func (j *Job) Step(ctx context.Context, work func(step *Job) ([]*File, error)) ([]*File, error) {
	step := j.newStep()
	defer step.Close()
	files, err := work(step)
	if err != nil {
		return nil, err
	}
	return files, Parallel(ctx, parallelWrites, len(files), func(ctx context.Context, i int) error {
		f := files[i]
		inStep := func(p part) bool { return strings.HasPrefix(p.path, step.dir+"/") }
		if !slices.ContainsFunc(f.parts, inStep) {
			return nil
		}
		if f.localBytes() >= ownObjectFrom {
			return j.StoreTogether(ctx, files[i:i+1])
		}
		return j.relocate(ctx, f, inStep)
	})
}

// relocate copies some of a file's parts to the spill file.
func (j *Job) relocate(ctx context.Context, f *File, moves func(part) bool) error {
	parts := slices.Clone(f.parts)
	for i, p := range parts {
		if !moves(p) {
			continue
		}
		var err error
		if parts[i], err = j.keep(p.length, func(out io.WriterAt, at int64) error { return j.copyParts(ctx, out, at, []part{p}) }); err != nil {
			return err
		}
	}
	f.parts = parts
	return nil
}

// Detach returns the same file without the objects that a test picks: its bytes in them are copied.
func (j *Job) Detach(ctx context.Context, f *File, leaves func(object string) bool) (*File, error) {
	moves := func(p part) bool { return p.object != nil && leaves(p.object.Name) }
	moving := slices.DeleteFunc(slices.Clone(f.parts), func(p part) bool { return !moves(p) })
	path, err := j.writeTemp(func(out *os.File) error { return j.copyParts(ctx, out, 0, moving) })
	detached := *f
	detached.parts = nil
	var offset int64
	for _, p := range f.parts {
		if moves(p) {
			p, offset = part{path: path, offset: offset, length: p.length}, offset+p.length
		}
		detached.parts = appendPart(detached.parts, p)
	}
	return &detached, err
}
