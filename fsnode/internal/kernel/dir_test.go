package kernel

import (
	"strings"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
)

func texts(names ...string) vfstest.Nodes {
	nodes := vfstest.Nodes{}
	for _, name := range names {
		nodes[name] = vfstest.Text("")
	}
	return nodes
}

// openTop is a handle of the top directory.
type openTop struct {
	fs     *fileSystem
	id     uint64
	use    cacheUse
	offset uint64
}

func (k *fakeKernel) openTop() *openTop {
	k.t.Helper()
	var out fuse.OpenOut
	status := k.fs.OpenDir(nil, &fuse.OpenIn{InHeader: fuse.InHeader{NodeId: top}}, &out)
	equal(k.t, "opening the top", status, fuse.OK)
	return &openTop{fs: k.fs, id: out.Fh, use: cacheUse(out.OpenFlags)}
}

// next returns some more names, or the errno's text.
func (d *openTop) next(room int) string {
	var names []string
	input := &fuse.ReadIn{InHeader: fuse.InHeader{NodeId: top}, Fh: d.id, Offset: d.offset}
	status := d.fs.list(nil, input, func(entry fuse.DirEntry, _ *vfs.Data) bool {
		if len(names) == room {
			return false
		}
		names = append(names, entry.Name)
		d.offset = entry.Off
		return true
	})
	if !status.Ok() {
		return syscall.Errno(status).Error()
	}
	return strings.Join(names, " ")
}

func (d *openTop) close() { d.fs.ReleaseDir(&fuse.ReleaseIn{Fh: d.id}) }

func liveTop(t *testing.T, names ...string) (*fakeKernel, func(vfstest.Nodes)) {
	dir, replace := vfstest.LiveDir(texts(names...))
	return newFakeKernel(t, vfs.New(dir, vfstest.Options())), replace
}

func TestAListingResumesInItsOwnStateUntilItIsRewound(t *testing.T) {
	k, replace := liveTop(t, "a", "b", "c")
	dir := k.openTop()
	equal(t, "the first batch", dir.next(1), ".")
	equal(t, "the second", dir.next(2), ".. a")

	replace(texts("x"))
	equal(t, "the rest, after a change", dir.next(9), "b c")
	equal(t, "the end", dir.next(9), "")

	dir.offset = 0
	equal(t, "after a rewind", dir.next(9), ". .. x")
}

func TestAnOffsetOfAnotherStateIsRefused(t *testing.T) {
	k, replace := liveTop(t, "a", "b")
	old := k.openTop()
	old.next(3)

	replace(texts("x", "y"))
	dir := k.openTop()
	dir.offset = old.offset
	equal(t, "the listing", dir.next(9), syscall.ESTALE.Error())
}

func TestTheKernelsCacheOfAListingHoldsOneStateAtATime(t *testing.T) {
	k, replace := liveTop(t, "a")
	filling := k.openTop()
	equal(t, "the first open", filling.use, refillCache)
	equal(t, "one before the cache is known to have been emptied", k.openTop().use, bypassCache)

	filling.next(9)
	reusing := k.openTop()
	equal(t, "one of the same state", reusing.use, reuseCache)

	replace(texts("b"))
	equal(t, "one of a new state, while the old is in use", k.openTop().use, bypassCache)
	filling.close()
	equal(t, "one while it is still in use", k.openTop().use, bypassCache)
	reusing.close()
	equal(t, "one after that", k.openTop().use, refillCache)
}

func TestARewindIntoANewStateSpoilsTheKernelsCache(t *testing.T) {
	for _, last := range []string{"a", "b"} {
		k, replace := liveTop(t, "a")
		dir := k.openTop()
		dir.next(9)
		replace(texts("b"))
		dir.offset = 0
		dir.next(9)
		dir.close()

		replace(texts(last))
		equal(t, "an open of the state "+last, k.openTop().use, refillCache)
	}
}
