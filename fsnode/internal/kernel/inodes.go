package kernel

import (
	"container/list"
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/vfs"
)

// inode is a directory, a text or a link that the kernel knows. Data files have none; see dataTable.
type inode struct {
	// id is what the kernel calls it in requests. No id is ever used again.
	id uint64
	// number is what stat shows.
	number uint64
	key    inodeKey
	node   vfs.Node

	// The table's lock guards these three.
	lookups  uint64
	children int
	recent   *list.Element

	// text is a text's, once it has been rendered.
	text atomic.Pointer[vfs.Rendered]
	// cache is a directory's.
	cache dirCache
}

// cost is roughly the memory that an inode takes.
func (in *inode) cost() int64 {
	const usual = 1500
	if text, ok := in.node.(*vfs.Text); ok {
		return int64(usual + text.Weight + len(text.Version.Content))
	}
	return usual
}

// inodeKey tells a node from the others that its name may stand for.
type inodeKey struct {
	parent  *inode
	name    string
	version vfs.Version
	kind    vfs.Type
}

// keyOf takes a directory, a text or a link.
func keyOf(parent *inode, name string, node vfs.Node) inodeKey {
	key := inodeKey{parent: parent, name: name}
	switch node := node.(type) {
	case *vfs.Dir:
		key.kind = vfs.Directory
		key.version = node.Version
	case *vfs.Text:
		key.kind = vfs.File
		key.version = node.Version
	case *vfs.Link:
		key.kind = vfs.Symlink
		key.version.Content = node.Target
	}
	return key
}

// number gives each target of a link an inode number of its own, since gVisor caches a target by that.
func (key inodeKey) number() uint64 {
	if key.kind == vfs.Symlink {
		return inodeNumber(key.parent, key.name+"/"+key.version.Content)
	}
	return inodeNumber(key.parent, key.name)
}

// inodeNumber is what stat shows. It follows from the path, so it is the same in a listing, after the
// kernel has forgotten the node, and for each version of a text. Among 100,000 paths, the chance that
// any two have the same is one in a million.
func inodeNumber(parent *inode, name string) uint64 {
	const first = fuse.FUSE_ROOT_ID + 1
	var room [128]byte // so that the usual name takes no allocation
	path := binary.BigEndian.AppendUint64(room[:0], parent.number)
	path = append(path, name...)
	return first + xxhash.Sum64(path)%(dataBit-first)
}

// inodeTable holds each inode from its first lookup until the kernel has forgotten them all.
type inodeTable struct {
	mu     sync.Mutex
	byID   map[uint64]*inode
	byKey  map[inodeKey]*inode
	lastID uint64
	cost   int64
	// recent has the inodes in the order of their last lookup. The top is not among them.
	recent list.List
}

func newInodeTable(dir *vfs.Dir) *inodeTable {
	top := &inode{id: fuse.FUSE_ROOT_ID, number: fuse.FUSE_ROOT_ID, node: dir, lookups: 1}
	return &inodeTable{byID: map[uint64]*inode{top.id: top}, byKey: map[inodeKey]*inode{}, lastID: top.id}
}

// get returns nil for an inode that has been forgotten.
func (t *inodeTable) get(id uint64) *inode {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id]
}

// hold counts a lookup of a node. It returns its inode, which is new unless the kernel knows this
// version, and what all the inodes now cost.
func (t *inodeTable) hold(key inodeKey, node vfs.Node) (*inode, int64) {
	t.mu.Lock()
	defer t.mu.Unlock()

	in := t.byKey[key]
	if in == nil {
		in = t.add(key, node)
	}
	in.lookups++
	t.recent.MoveToBack(in.recent)
	return in, t.cost
}

// add makes an inode. The caller holds t.mu.
func (t *inodeTable) add(key inodeKey, node vfs.Node) *inode {
	t.lastID++
	in := &inode{id: t.lastID, number: key.number(), key: key, node: node}
	in.recent = t.recent.PushBack(in)
	t.byID[in.id] = in
	t.byKey[key] = in
	t.cost += in.cost()
	key.parent.children++
	return in
}

// forget takes back some lookups of an inode, and removes it with the last.
func (t *inodeTable) forget(id, lookups uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()

	in := t.byID[id]
	if in == nil || id == fuse.FUSE_ROOT_ID {
		return
	}
	in.lookups -= min(lookups, in.lookups)
	if in.lookups > 0 {
		return
	}

	t.recent.Remove(in.recent)
	delete(t.byID, id)
	delete(t.byKey, in.key)
	t.cost -= in.cost()
	in.key.parent.children--
}

// oldest returns inodes without children, least recently looked up first, until they cost what is to be freed.
func (t *inodeTable) oldest(toFree int64) []*inode {
	t.mu.Lock()
	defer t.mu.Unlock()

	var found []*inode
	for e := t.recent.Front(); e != nil && toFree > 0; e = e.Next() {
		if in := e.Value.(*inode); in.children == 0 {
			found = append(found, in)
			toFree -= in.cost()
		}
	}

	// The kernel keeps those that are in use, and they must not be picked again and again.
	for _, in := range found {
		t.recent.MoveToBack(in.recent)
	}
	return found
}

// expiring returns the directories that can cease to exist.
func (t *inodeTable) expiring() []*inode {
	t.mu.Lock()
	defer t.mu.Unlock()

	var found []*inode
	for _, in := range t.byID {
		if dir, ok := in.node.(*vfs.Dir); ok && dir.Expires {
			found = append(found, in)
		}
	}
	return found
}
