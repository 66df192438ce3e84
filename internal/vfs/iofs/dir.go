package iofs

import (
	"context"
	"io"
	"io/fs"
	"path"

	"github.com/rlfs/rlfs/internal/vfs"
)

// dirFile is an open directory, which lists the state that it had when it was opened. It is not safe for concurrent use.
type dirFile struct {
	fsys    *FS
	name    string
	dir     *vfs.Dir
	listing vfs.Listing

	// entries is nil until some are asked for.
	entries *vfs.Entries
	// next is the position of the entry that ReadDir gives next.
	next   int
	closed bool
}

func (f *FS) openDir(ctx context.Context, name string, dir *vfs.Dir) (*dirFile, error) {
	listing, err := f.tree.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &dirFile{fsys: f, name: name, dir: dir, listing: listing}, nil
}

func (d *dirFile) Stat() (fs.FileInfo, error) {
	if d.closed {
		return nil, misuse("stat", d.name, fs.ErrClosed)
	}
	info, err := d.fsys.describe(context.Background(), path.Base(d.name), d.dir)
	if err != nil {
		return nil, d.fsys.report("stat", d.name, err)
	}
	return info, nil
}

func (d *dirFile) Read([]byte) (int, error) { return 0, misuse("read", d.name, vfs.ErrIsDirectory) }

// ReadDir gives the entries in the tree's own order, as a mount does.
func (d *dirFile) ReadDir(most int) ([]fs.DirEntry, error) {
	if d.closed {
		return nil, misuse("readdir", d.name, fs.ErrClosed)
	}
	if err := d.load(context.Background()); err != nil {
		return nil, d.fsys.report("readdir", d.name, err)
	}

	count := d.entries.Len - d.next
	if most > 0 && count == 0 {
		return nil, io.EOF
	}
	if most > 0 {
		count = min(count, most)
	}

	batch := make([]fs.DirEntry, count)
	for i := range batch {
		batch[i] = dirEntry{parent: d, entry: d.entries.At(d.next + i)}
	}
	d.next += count
	return batch, nil
}

// sorted returns all the entries, in the order of their names.
func (d *dirFile) sorted(ctx context.Context) ([]fs.DirEntry, error) {
	if err := d.load(ctx); err != nil {
		return nil, err
	}
	all := make([]fs.DirEntry, 0, d.entries.Len)
	for entry := range d.entries.From("") {
		all = append(all, dirEntry{parent: d, entry: entry})
	}
	return all, nil
}

func (d *dirFile) load(ctx context.Context) error {
	if d.entries != nil {
		return nil
	}
	entries, err := d.fsys.tree.Entries(ctx, d.listing)
	if err != nil {
		return err
	}
	d.entries = &entries
	return nil
}

func (d *dirFile) Close() error {
	if d.closed {
		return misuse("close", d.name, fs.ErrClosed)
	}
	d.closed = true
	return nil
}

// dirEntry is an fs.DirEntry. It uses only those fields of its parent that never change.
type dirEntry struct {
	parent *dirFile
	entry  vfs.Entry
}

func (e dirEntry) Name() string      { return e.entry.Name }
func (e dirEntry) IsDir() bool       { return e.entry.Type == vfs.Directory }
func (e dirEntry) Type() fs.FileMode { return modes[e.entry.Type].Type() }
func (e dirEntry) String() string    { return fs.FormatDirEntry(e) }

// Info costs nothing for a stored data file. Any other entry is looked up now.
func (e dirEntry) Info() (fs.FileInfo, error) {
	info, err := e.describe(context.Background())
	if err != nil {
		return nil, e.parent.fsys.report("lstat", path.Join(e.parent.name, e.entry.Name), err)
	}
	return info, nil
}

func (e dirEntry) describe(ctx context.Context) (fs.FileInfo, error) {
	fsys := e.parent.fsys
	node, err := fsys.tree.NodeOf(ctx, e.parent.dir, e.entry)
	if err != nil {
		return nil, err
	}
	return fsys.describe(ctx, e.entry.Name, node)
}
