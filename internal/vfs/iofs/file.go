package iofs

import (
	"context"
	"io"
	"io/fs"
	"path"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/vfs"
)

// longestRead is the most that is asked of the tree at once. Each such read has the whole timeout, so
// a caller's buffer may be of any size.
const longestRead = 4 << 20

// file is an open text or data file. ReadAt is safe for concurrent use; Read and Seek are not.
type file struct {
	fsys    *FS
	name    string
	content vfs.Content
	// section keeps the offset of Read and Seek. It reads through ReadAt.
	section *io.SectionReader
	closed  atomic.Bool
}

func newFile(fsys *FS, name string, content vfs.Content) *file {
	f := &file{fsys: fsys, name: name, content: content}
	f.section = io.NewSectionReader(f, 0, content.Size)
	return f
}

func (f *file) Stat() (fs.FileInfo, error) {
	if f.closed.Load() {
		return nil, misuse("stat", f.name, fs.ErrClosed)
	}
	return info{name: path.Base(f.name), mode: modes[vfs.File], size: f.content.Size, modified: f.content.ModTime}, nil
}

func (f *file) Read(buffer []byte) (int, error) {
	if f.closed.Load() {
		return 0, misuse("read", f.name, fs.ErrClosed)
	}
	return f.section.Read(buffer)
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	if f.closed.Load() {
		return 0, misuse("seek", f.name, fs.ErrClosed)
	}
	position, err := f.section.Seek(offset, whence)
	if err != nil {
		return 0, misuse("seek", f.name, fs.ErrInvalid)
	}
	return position, nil
}

func (f *file) ReadAt(buffer []byte, offset int64) (int, error) {
	if f.closed.Load() {
		return 0, misuse("read", f.name, fs.ErrClosed)
	}
	if offset < 0 {
		return 0, misuse("read", f.name, fs.ErrInvalid)
	}

	filled := 0
	for filled < len(buffer) {
		count, err := f.readOnce(buffer[filled:], offset+int64(filled))
		if err != nil {
			return filled, err
		}
		filled += count
	}
	return filled, nil
}

// readOnce gives at least one byte, or an error.
func (f *file) readOnce(buffer []byte, offset int64) (int, error) {
	if offset >= f.content.Size {
		return 0, io.EOF
	}
	length := min(int64(len(buffer)), f.content.Size-offset, longestRead)
	pieces, err := f.content.Read(context.Background(), offset, length)
	if err != nil {
		return 0, f.fsys.report("read", f.name, err)
	}

	count := 0
	for _, piece := range pieces {
		count += copy(buffer[count:], piece)
	}
	if count == 0 {
		return 0, f.fsys.report("read", f.name, vfs.ErrShort)
	}
	return count, nil
}

func (f *file) Close() error {
	wasClosed := f.closed.Swap(true)
	if wasClosed {
		return misuse("close", f.name, fs.ErrClosed)
	}
	return nil
}
