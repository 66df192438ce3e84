package reshape

import (
	"context"
	"io"
	"os"
	"slices"
	"sort"

	"github.com/rlfs/rlfs/internal/format/footer"
)

// File is a reshaped file. Its disk is freed once it has been collected as garbage.
type File struct {
	original Original
	spool    *spool
	pieces   []piece
}

// piece is a part of a File: some bytes or, without them, a range of the original or of the spool.
type piece struct {
	bytes          []byte
	spooled        bool
	offset, length int64
	// end is where the piece ends in the File.
	end int64
}

// assemble applies an edit, whose converted files are in the spool.
func assemble(job Job, edit footer.Edit, converted *spool) (*File, error) {
	pieces, _, err := edit.Apply()
	if err != nil {
		return nil, err
	}

	file := &File{original: job.Original, spool: converted, pieces: make([]piece, len(pieces))}
	var end int64
	for i, p := range pieces {
		start, spooled := converted.starts[p.From]
		end += p.Length
		file.pieces[i] = piece{bytes: p.Bytes, spooled: spooled, offset: start + p.Offset, length: p.Length, end: end}
	}
	converted.starts = nil // the footers are large
	return file, nil
}

// Size is the file's length.
func (f *File) Size() int64 { return f.pieces[len(f.pieces)-1].end }

// Footprint is roughly what the file holds on to.
func (f *File) Footprint() (memory, disk int64) {
	const pieceSize = 64
	memory = int64(cap(f.spool.held))
	for _, p := range f.pieces {
		memory += pieceSize + int64(cap(p.bytes))
	}
	if f.spool.file != nil {
		disk = f.spool.size
	}
	return memory, disk
}

// Read returns as much of a range as lies in the file, in parts that the caller must not change.
func (f *File) Read(ctx context.Context, offset, length int64) ([][]byte, error) {
	var parts [][]byte
	first := sort.Search(len(f.pieces), func(i int) bool { return f.pieces[i].end > offset })
	for _, p := range f.pieces[first:] {
		if length <= 0 {
			break
		}
		left := p.end - offset
		count := min(length, left)
		more, err := f.readPiece(ctx, p, p.length-left, count)
		if err != nil {
			return nil, err
		}
		parts = append(parts, more...)
		offset, length = offset+count, length-count
	}
	return parts, nil
}

func (f *File) readPiece(ctx context.Context, p piece, skip, count int64) ([][]byte, error) {
	switch {
	case p.bytes != nil:
		return [][]byte{p.bytes[skip : skip+count]}, nil
	case p.spooled:
		data, err := f.spool.read(p.offset+skip, count)
		return [][]byte{data}, err
	default:
		return f.original.Read(ctx, p.offset+skip, count)
	}
}

// spool holds converted files one after another: in memory while they are small, and then in a file without a name.
type spool struct {
	held []byte
	file *os.File
	size int64
	// starts says where the file that each footer describes begins.
	starts map[*footer.Footer]int64
}

// mostHeld is the size past which a spool moves to the disk. Each that does takes a file descriptor.
const mostHeld = 1 << 20

// add takes in a file. If it must move to the disk, it does so by way of a path that is not in use.
func (s *spool) add(in io.Reader, parsed *footer.Footer, freePath string) error {
	if s.starts == nil {
		s.starts = map[*footer.Footer]int64{}
	}
	s.starts[parsed] = s.size
	s.size += parsed.FileSize

	if s.size <= mostHeld {
		data, err := io.ReadAll(in)
		s.held = slices.Concat(s.held, data)
		return err
	}
	if s.file == nil {
		if err := s.moveToDisk(freePath); err != nil {
			return err
		}
	}
	_, err := io.Copy(s.file, in)
	return err
}

func (s *spool) moveToDisk(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	s.file = file
	if err := os.Remove(path); err != nil {
		return err
	}

	_, err = file.Write(s.held)
	s.held = nil
	return err
}

func (s *spool) read(offset, length int64) ([]byte, error) {
	if s.file == nil {
		return s.held[offset : offset+length], nil
	}
	data := make([]byte, length)
	_, err := s.file.ReadAt(data, offset)
	return data, err
}

// discard frees the disk at once.
func (s *spool) discard() {
	if s.file != nil {
		s.file.Close()
	}
}
