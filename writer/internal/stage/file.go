package stage

import (
	"context"
	"io"
	"maps"
	"os"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// File is a Parquet file whose bytes are in the store, on the local disk, or partly in each.
// Apart from Store, which moves its bytes, nothing changes a File: an edit makes another.
type File struct {
	Rows, Size, FooterSize int64
	Stats                  *records.Stats
	Layout                 *records.Layout
	Partition              []*records.PartitionValue

	parts []part
	// held is ObjectUse.held, by object, where that is more than the parts in the object.
	held map[string]int64
}

// part is a range of an object, of a local file, or else a run of zeros.
type part struct {
	object         *records.ObjectUse
	path           string
	offset, length int64
}

// Stored is the file that a catalog's record describes.
func Stored(record *records.File, stats *records.Stats) *File {
	f := &File{Rows: record.Rows, Size: record.Size, FooterSize: record.FooterSize, Stats: stats, Partition: record.Partition, held: map[string]int64{}}
	for _, extent := range record.Extents {
		p := part{offset: extent.Offset, length: extent.Length}
		if extent.Object >= 0 && int(extent.Object) < len(record.Objects) {
			p.object = record.Objects[extent.Object]
			f.held[p.object.Name] = p.object.Held
		}
		f.parts = append(f.parts, p)
	}
	return f
}

// Local is a whole file on the local disk, of which nothing is known yet.
func Local(path string, size int64) *File {
	return &File{Size: size, parts: []part{{path: path, length: size}}}
}

// FromBytes is Local for a file in memory.
func (j *Job) FromBytes(data []byte) (*File, error) {
	path, err := j.TempPath()
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	return Local(path, int64(len(data))), err
}

// Record describes a file that Store has been given.
func (f *File) Record(origin records.Origin) catalog.NewFile {
	record := &records.File{Size: f.Size, Rows: f.Rows, FooterSize: f.FooterSize, Origin: origin, Partition: f.Partition}
	positions := map[string]int32{}
	for _, p := range f.parts {
		extent := &records.Extent{Object: -1, Offset: p.offset, Length: p.length}
		if o := p.object; o != nil {
			at, known := positions[o.Name]
			if !known {
				at = int32(len(record.Objects))
				positions[o.Name], record.Objects = at, append(record.Objects, &records.ObjectUse{Name: o.Name, Size: o.Size, Version: o.Version})
			}
			extent.Object = at
			record.Objects[at].Held += p.length
		}
		record.Extents = append(record.Extents, extent)
	}
	for _, use := range record.Objects {
		use.Held = max(use.Held, f.held[use.Name])
	}
	return catalog.NewFile{File: record, Stats: f.Stats, Layout: f.Layout}
}

// slice returns the parts of a range.
func (f *File) slice(offset, length int64) (parts []part) {
	for _, p := range f.parts {
		if take := min(p.length-offset, length); take > 0 {
			parts = appendPart(parts, part{p.object, p.path, p.offset + offset, take})
			length -= take
		}
		if offset = max(offset-p.length, 0); length == 0 {
			break
		}
	}
	return parts
}

func appendPart(parts []part, p part) []part {
	if n := len(parts); n > 0 {
		if last := &parts[n-1]; last.object.GetName() == p.object.GetName() && last.path == p.path && last.offset+last.length == p.offset {
			last.length += p.length
			return parts
		}
	}
	return append(parts, p)
}

// copyParts writes parts, end to end, to out from an offset on.
func (j *Job) copyParts(ctx context.Context, out io.WriterAt, at int64, parts []part) error {
	starts := make([]int64, len(parts))
	for i, p := range parts {
		starts[i], at = at, at+p.length
	}
	const streams = 4
	return Parallel(ctx, streams, len(parts), func(ctx context.Context, i int) error {
		p := parts[i]
		if p.path != "" {
			return copyLocal(out, starts[i], p)
		}
		record := (&File{Size: p.length, parts: parts[i : i+1]}).Record(0).File
		stored, err := j.data.File(record)
		if err != nil {
			return err
		}
		return stored.Copy(ctx, out, starts[i], 0, p.length)
	})
}

func copyLocal(out io.WriterAt, at int64, p part) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	n, err := io.CopyBuffer(io.NewOffsetWriter(out, at), io.NewSectionReader(file, p.offset, p.length), make([]byte, min(p.length, 1<<20)))
	if err == nil && n < p.length {
		return io.ErrUnexpectedEOF
	}
	return err
}

type buffer []byte

func (b buffer) WriteAt(p []byte, offset int64) (int, error) { return copy(b[offset:], p), nil }

// tailReader reads a file whose last bytes, where the footer is, it has fetched in one go.
type tailReader struct {
	read func(p []byte, offset int64) error
	tail []byte
	from int64
}

func (r *tailReader) ReadAt(p []byte, offset int64) (int, error) {
	before := min(max(r.from-offset, 0), int64(len(p)))
	if before < int64(len(p)) {
		copy(p[before:], r.tail[offset+before-r.from:])
	}
	return len(p), r.read(p[:before], offset)
}

// Footer reads a file's footer, afresh, so that the caller may label it.
func (j *Job) Footer(ctx context.Context, f *File) (*footer.Footer, error) {
	const usualFooter = 4 << 10
	r := &tailReader{read: func(p []byte, offset int64) error {
		return j.copyParts(ctx, buffer(p), 0, f.slice(offset, int64(len(p))))
	}}
	if r.from = max(f.Size-usualFooter, 0); f.FooterSize > 0 && f.FooterSize <= footer.MaxSize {
		r.from = max(f.Size-f.FooterSize, 0)
	}
	r.tail = make([]byte, f.Size-r.from)
	if err := r.read(r.tail, r.from); err != nil {
		return nil, err
	}
	return footer.Read(r, f.Size)
}

// labelled is Footer for a file of a table with the given columns.
func (j *Job) labelled(ctx context.Context, f *File, columns []*schema.Column) (*footer.Footer, error) {
	parsed, err := j.Footer(ctx, f)
	if err != nil {
		return nil, err
	}
	return parsed, parsed.Label(columns)
}

// join makes a file out of pieces of the files that the footers describe.
func (j *Job) join(pieces []footer.Piece, sources map[*footer.Footer]*File) (*File, error) {
	f := &File{}
	for _, piece := range pieces {
		var parts []part
		if piece.From != nil {
			parts = sources[piece.From].slice(piece.Offset, piece.Length)
		} else {
			kept, err := j.keep(piece.Length, func(out io.WriterAt, at int64) error {
				_, err := out.WriteAt(piece.Bytes, at)
				return err
			})
			if parts = []part{kept}; err != nil {
				return nil, err
			}
		}
		for _, p := range parts {
			f.parts, f.Size = appendPart(f.parts, p), f.Size+p.length
		}
	}
	return f, nil
}

// LayoutFrom is the size from which a reader fetches a file by columns rather than whole.
const LayoutFrom = 512 << 10

// described returns a copy of a file with what its labelled footer says. Whether a column has a NaN
// is seldom in a footer, so that is taken, by id, from hasNaN.
func (f *File) described(parsed *footer.Footer, hasNaN map[int64]bool) *File {
	out := &File{Rows: parsed.Rows, Size: f.Size, FooterSize: parsed.Size, Stats: parsed.Stats(parsed.Groups...), Partition: f.Partition, parts: f.parts, held: maps.Clone(f.held)}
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

func knownNaNs(stats *records.Stats) map[int64]bool {
	known := map[int64]bool{}
	for _, column := range stats.GetColumns() {
		if column.HasNan != nil {
			known[column.ColumnId] = *column.HasNan
		}
	}
	return known
}

// Path returns a local copy of a file, or the file itself if it is one.
func (j *Job) Path(ctx context.Context, f *File) (string, error) {
	if p := f.parts[0]; len(f.parts) == 1 && p.path != "" && p.offset == 0 {
		if info, err := os.Stat(p.path); err == nil && info.Size() == p.length && !j.isSpill(p.path) {
			return p.path, nil
		}
	}
	return j.writeTemp(func(out *os.File) error { return j.copyParts(ctx, out, 0, f.parts) })
}

func (s *shared) isSpill(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.spill != nil && s.spill.Name() == path
}

// Paths is Path for several files.
func (j *Job) Paths(ctx context.Context, files []*File) ([]string, error) {
	paths := make([]string, len(files))
	return paths, Parallel(ctx, parallelFiles, len(files), func(ctx context.Context, i int) (err error) {
		paths[i], err = j.Path(ctx, files[i])
		return err
	})
}

// Subset writes a local file that has only some of a file's row groups and columns, named c0, c1….
func (j *Job) Subset(ctx context.Context, f *File, parsed *footer.Footer, groups []footer.Group, columns []*schema.Column) (string, error) {
	pieces, err := parsed.Subset(groups, columns)
	if err != nil {
		return "", err
	}
	return j.writePieces(ctx, pieces, map[*footer.Footer]*File{parsed: f})
}
