package kernel

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

var errOutage = errors.New("the store is down")

func TestHowLongTheKernelMayRememberEachKindOfNode(t *testing.T) {
	provider := &vfstest.Provider{Files: map[uint64]string{1: "x"}}
	live, _ := vfstest.LiveDir(nil)
	fleeting := vfstest.Dir(nil)
	fleeting.Fleeting = true

	cases := []struct {
		kind             string
		node             vfs.Node
		name, attributes time.Duration
	}{
		{"a pinned directory", vfstest.Dir(nil), forGood, forGood},
		{"a live directory", live, time.Second, 0},
		{"a fleeting directory", fleeting, 0, forGood},
		{"a pinned text", vfstest.Text("x"), forGood, forGood},
		{"a live text", vfstest.LiveText("x"), 0, forGood},
		{"a link", vfstest.Link("x"), 0, forGood},
		{"a data file", provider.Data(1), forGood, forGood},
		{"a derived file", vfs.Derived{Provider: provider, Number: 1}, forGood, forGood},
		{"a derived file that cannot be made", vfs.Derived{Provider: provider, Number: 2}, 0, forGood},
	}
	for _, c := range cases {
		entry := newFakeKernel(t, vfstest.New(vfstest.Nodes{"x": c.node})).walk("x")
		assert.Equal(t, "the name of "+c.kind, entry.EntryTimeout(), c.name)
		assert.Equal(t, "the attributes of "+c.kind, entry.AttrTimeout(), c.attributes)
	}
}

func TestANewVersionIsANewNode(t *testing.T) {
	reopened := vfstest.Dir(nil)
	reopened.Version.Instance = 1

	cases := []struct {
		change             string
		before, after      vfs.Node
		sameID, sameNumber bool
	}{
		{"none", vfstest.Text("a"), vfstest.Text("a"), true, true},
		{"a text's bytes", vfstest.Text("a"), vfstest.Text("b"), false, true},
		{"a directory's instance", vfstest.Dir(nil), reopened, false, true},
		{"a directory to a text", vfstest.Dir(nil), vfstest.Text(""), false, true},
		{"a link's target", vfstest.Link("a"), vfstest.Link("b"), false, false},
	}
	for _, c := range cases {
		nodes := vfstest.Nodes{"x": c.before}
		k := newFakeKernel(t, vfstest.New(nodes))
		before := k.walk("x")
		nodes["x"] = c.after
		after := k.walk("x")

		assert.Equal(t, c.change+": the node id is the same", before.NodeId == after.NodeId, c.sameID)
		assert.Equal(t, c.change+": the inode number is the same", before.Ino == after.Ino, c.sameNumber)
	}
}

func TestAnInodeLastsUntilEveryLookupIsForgotten(t *testing.T) {
	k := newFakeKernel(t, vfstest.New(vfstest.Nodes{"text": vfstest.Text("x")}))
	k.walk("text")
	first := k.walk("text")

	k.fs.Forget(first.NodeId, 1)
	assert.Equal(t, "a read after one is forgotten", k.read(first.NodeId), fuse.OK)
	k.fs.Forget(first.NodeId, 1)
	assert.Equal(t, "a read after both are", k.read(first.NodeId), fuse.EIO)
	assert.Equal(t, "the cost of the inodes", k.fs.inodes.cost, 0)

	again := k.walk("text")
	assert.Equal(t, "the id is used again", again.NodeId == first.NodeId, false)
	assert.Equal(t, "the inode number", again.Ino, first.Ino)
}

func TestALookupThatFailsLeavesNoInode(t *testing.T) {
	broken := &vfs.Text{Page: vfs.OnePage(func(context.Context) ([]byte, error) { return nil, errOutage })}
	k := newFakeKernel(t, vfstest.New(vfstest.Nodes{"text": broken}))

	_, status := k.tryLookup(top, "text")
	assert.Equal(t, "the status", status, fuse.EIO)
	assert.Equal(t, "the inodes besides the top", len(k.fs.inodes.byKey), 0)
}

func TestADataFileIsOneNodeByEveryPathAndTakesNoInode(t *testing.T) {
	data := new(vfstest.Provider).Data(1)
	k := newFakeKernel(t, vfstest.New(vfstest.Nodes{"a": data, "b": data}))

	assert.Equal(t, "the node id", k.walk("a").NodeId, k.walk("b").NodeId)
	assert.Equal(t, "the inodes besides the top", len(k.fs.inodes.byKey), 0)
}

func TestADataIDLeadsBackToItsFile(t *testing.T) {
	table := newDataTable()
	for _, provider := range []*vfstest.Provider{{}, {}} {
		for _, number := range []uint64{0, 1, lowMask, lowMask + 1, 1<<64 - 1} {
			id, err := table.id(new(provider.Data(number)))
			if err != nil || !isDataID(id) || id >= 1<<53 {
				t.Fatalf("file %d has the id %#x, and the error %v", number, id, err)
			}

			gotProvider, gotNumber := table.file(id)
			if gotProvider != vfs.Provider(provider) || gotNumber != number {
				t.Errorf("the id of file %d of %p leads to file %d of %p", number, provider, gotNumber, gotProvider)
			}
		}
	}
}

func TestTheStandInOfADerivedFileCanNeverBeRead(t *testing.T) {
	provider := &vfstest.Provider{Files: map[uint64]string{1: "abc"}}
	k := newFakeKernel(t, vfstest.New(vfstest.Nodes{"file": vfs.Derived{Provider: provider, Number: 1}}))

	provider.Fail(errOutage)
	standIn := k.walk("file")
	assert.Equal(t, "the stand-in's size", standIn.Size, standInSize)
	assert.Equal(t, "a read in the outage", k.read(standIn.NodeId), fuse.EIO)

	provider.Fail(nil)
	assert.Equal(t, "a read after it, when the size is known to be wrong", k.read(standIn.NodeId), fuse.EIO)
	made := k.walk("file")
	assert.Equal(t, "the size at the next lookup", made.Size, 3)
	assert.Equal(t, "a read of that", k.read(made.NodeId), fuse.OK)
}
