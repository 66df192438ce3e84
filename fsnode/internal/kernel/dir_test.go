package kernel

import (
	"strings"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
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
	assert.Equal(k.t, "opening the top", status, fuse.OK)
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
	assert.Equal(t, "the first batch", dir.next(1), ".")
	assert.Equal(t, "the second", dir.next(2), ".. a")

	replace(texts("x"))
	assert.Equal(t, "the rest, after a change", dir.next(9), "b c")
	assert.Equal(t, "the end", dir.next(9), "")

	dir.offset = 0
	assert.Equal(t, "after a rewind", dir.next(9), ". .. x")
}

func TestAnOffsetOfAnotherStateIsRefused(t *testing.T) {
	k, replace := liveTop(t, "a", "b")
	old := k.openTop()
	old.next(3)

	replace(texts("x", "y"))
	dir := k.openTop()
	dir.offset = old.offset
	assert.Equal(t, "the listing", dir.next(9), syscall.ESTALE.Error())
}

func TestTheKernelsCacheOfAListingHoldsOneStateAtATime(t *testing.T) {
	k, replace := liveTop(t, "a")
	filling := k.openTop()
	assert.Equal(t, "the first open", filling.use, refillCache)
	assert.Equal(t, "one before the cache is known to have been emptied", k.openTop().use, bypassCache)

	filling.next(9)
	reusing := k.openTop()
	assert.Equal(t, "one of the same state", reusing.use, reuseCache)

	replace(texts("b"))
	assert.Equal(t, "one of a new state, while the old is in use", k.openTop().use, bypassCache)
	filling.close()
	assert.Equal(t, "one while it is still in use", k.openTop().use, bypassCache)
	reusing.close()
	assert.Equal(t, "one after that", k.openTop().use, refillCache)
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
		assert.Equal(t, "an open of the state "+last, k.openTop().use, refillCache)
	}
}
