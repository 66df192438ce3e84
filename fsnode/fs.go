package fsnode

import (
	"io/fs"

	"github.com/rlfs/rlfs/internal/tree"
	"github.com/rlfs/rlfs/internal/vfs/iofs"
	"github.com/rlfs/rlfs/snapshots"
)

// ErrStale marks a file of an [FS] that has ceased to exist since it was opened: its snapshots have
// expired, and gc has deleted it. A mount gives ESTALE for the same.
var ErrStale = iofs.ErrStale

// FS returns the tree that [Start] would mount, with no FUSE and no cgo. It is safe for concurrent use.
// It needs no closing, and must not be used once the roots have been closed.
//
// It is also an [fs.ReadLinkFS], [fs.ReadDirFS], [fs.StatFS] and [fs.GlobFS]. Its regular files are also
// [io.ReaderAt] and [io.Seeker], and ReadAt may be called from several goroutines at once. The paths
// that files.txt, @views.sql and @catalog.ducklake give are relative to its top.
//
// Like a mount, it follows the head. To read several things at one snapshot, pass the target of the
// link @head to [fs.Sub].
//
// An error matches [fs.ErrNotExist] only if the path is known not to exist, and never because the
// store has failed. It also matches its cause, such as [snapshots.ErrExpired]. Each wait for the store
// ends within the roots' timeout.
func FS(roots *snapshots.Roots, options Options) fs.FS {
	quiet := options.forTree()
	quiet.Quiet = true

	fsys := iofs.New(tree.New(roots, quiet).Nodes)
	fsys.Expired = snapshots.ErrExpired
	return fsys
}
