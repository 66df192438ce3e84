package kernel

import (
	"container/list"
	"encoding/binary"
	"errors"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/cespare/xxhash/v2"
	"github.com/hanwen/go-fuse/v2/fuse"
)

// A data file's node id is dataBit, a slot, and the low bits of its number. A slot stands for a source and
// the high bits. So the file needs no entry in any table, and the kernel's forgetting it needs no work.
//
// The id is also its inode number. Those stay below 2^53, since JavaScript holds them in floats.
const (
	dataBit  = 1 << 52
	lowBits  = 24
	lowMask  = 1<<lowBits - 1
	maxSlots = dataBit >> lowBits
)

type slot struct {
	source   Source
	highBits uint64
}

// inode is a directory, a text or a link that the kernel knows.
type inode struct {
	id, number uint64
	key        inodeKey
	node       Node

	// Guarded by the table's lock.
	lookups  uint64
	children int
	recent   *list.Element

	mu   sync.Mutex
	text *renderedText
	dir  dirState
}

// cost is roughly the memory that an inode takes.
func (in *inode) cost() int64 {
	const usual = 1500
	if text, ok := in.node.(*Text); ok {
		return int64(usual + text.Weight + len(text.Version))
	}
	return usual
}

type inodeKey struct {
	parent        *inode
	name, version string
	kind          Type
}

type inodeTable struct {
	mu     sync.Mutex
	byID   map[uint64]*inode
	byKey  map[inodeKey]*inode
	lastID uint64
	cost   int64
	// recent has the inodes in the order of their last lookup.
	recent list.List

	slots       []slot
	slotNumbers map[slot]uint64
	// read has the data files whose pages the kernel may hold.
	read roaring64.Bitmap
}

func newInodeTable(root *Dir) *inodeTable {
	top := &inode{id: fuse.FUSE_ROOT_ID, number: fuse.FUSE_ROOT_ID, node: root, lookups: 1}
	return &inodeTable{byID: map[uint64]*inode{top.id: top}, byKey: map[inodeKey]*inode{}, lastID: top.id, slotNumbers: map[slot]uint64{}}
}

// inodeNumber is what stat shows. It follows from the path, so it is the same in a listing, after the
// kernel has forgotten the node, and for each version of a text. Among 100,000 paths, the chance that
// any two have the same is one in a million.
func inodeNumber(parent *inode, name string) uint64 {
	const first = fuse.FUSE_ROOT_ID + 1
	hash := xxhash.Sum64(append(binary.BigEndian.AppendUint64(nil, parent.number), name...))
	return first + hash%(dataBit-first)
}

// number gives each target of a link an inode number of its own, since gVisor caches a target by that.
func (key inodeKey) number() uint64 {
	if key.kind == Symlink {
		return inodeNumber(key.parent, key.name+"/"+key.version)
	}
	return inodeNumber(key.parent, key.name)
}

func (t *inodeTable) get(id uint64) *inode {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byID[id]
}

// hold counts a lookup of a node, and returns its inode, which is new unless the kernel knows this version.
func (t *inodeTable) hold(key inodeKey, node Node) (in *inode, cost int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if in = t.byKey[key]; in == nil {
		t.lastID++
		in = &inode{id: t.lastID, number: key.number(), key: key, node: node}
		t.byID[in.id], t.byKey[key], in.recent = in, in, t.recent.PushBack(in)
		key.parent.children, t.cost = key.parent.children+1, t.cost+in.cost()
	}
	in.lookups++
	t.recent.MoveToBack(in.recent)
	return in, t.cost
}

func (t *inodeTable) forget(id, lookups uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	in := t.byID[id]
	if in == nil || id == fuse.FUSE_ROOT_ID {
		return
	}
	if in.lookups -= min(lookups, in.lookups); in.lookups == 0 {
		delete(t.byID, id)
		delete(t.byKey, in.key)
		t.recent.Remove(in.recent)
		in.key.parent.children, t.cost = in.key.parent.children-1, t.cost-in.cost()
	}
}

// oldest returns inodes without children, least recently looked up first, until they cost what is to be freed.
func (t *inodeTable) oldest(toFree int64) (found []*inode) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for e := t.recent.Front(); e != nil && toFree > 0; e = e.Next() {
		if in := e.Value.(*inode); in.children == 0 {
			found, toFree = append(found, in), toFree-in.cost()
		}
	}
	for _, in := range found { // those that are in use stay, and must not be picked again and again
		t.recent.MoveToBack(in.recent)
	}
	return found
}

// expiring returns the directories that can cease to exist.
func (t *inodeTable) expiring() (found []*inode) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, in := range t.byID {
		if dir, ok := in.node.(*Dir); ok && dir.Expires {
			found = append(found, in)
		}
	}
	return found
}

var errTooManyFiles = errors.New("the mount has seen more tables than its inode numbers can tell apart")

func (t *inodeTable) dataID(data *Data) (uint64, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := slot{data.Source, data.Number &^ lowMask}
	number, known := t.slotNumbers[key]
	if !known {
		number = uint64(len(t.slots))
		if number == maxSlots {
			return 0, errTooManyFiles
		}
		t.slotNumbers[key] = number
		t.slots = append(t.slots, key)
	}
	return dataBit | number<<lowBits | data.Number&lowMask, nil
}

// data undoes dataID. With reading, it notes that the kernel will hold the file's pages.
func (t *inodeTable) data(id uint64, reading bool) (Source, uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if reading {
		t.read.Add(id)
	}
	slot := t.slots[(id&^dataBit)>>lowBits]
	return slot.source, slot.highBits | id&lowMask
}

func (t *inodeTable) everRead() *roaring64.Bitmap {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.read.Clone()
}

func (t *inodeTable) unread(id uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.read.Remove(id)
}
