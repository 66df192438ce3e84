package lsm

import (
	"bytes"
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// View is the map as of one slot of the log. It never changes, and is safe for concurrent use.
type View struct {
	store  *store.Store
	caches *Caches

	lake       []byte
	seq, epoch uint64
	// nonce is that of the entry in slot seq, which the next entry must name.
	nonce []byte
	// writer is the epoch's, or nil once it has closed.
	writer *records.WriterInfo
	// fences are the slots that opened an epoch over a writer who had not closed.
	fences []uint64
	// format is zero until a commit has needed one past the first.
	format uint32

	manifest manifestName
	base     *records.Manifest
	layers   []layer // newest first: the log's tail, then the manifest's runs
	// tail is how many layers come from the log.
	tail int
	// frozen is set while a flush works on the top layer, so that new pairs start another.
	frozen bool
}

// layer is a memtable or a run.
type layer struct {
	mem *memtable
	run *run
}

func (l layer) isRun() bool { return l.run != nil }

func (l layer) size() int64 {
	if l.run != nil {
		return l.run.size
	}
	return int64(l.mem.bytes)
}

// Lake is the random id that the root got when it was made.
func (v *View) Lake() []byte { return v.lake }

// Seq is the last slot of the log that the view includes.
func (v *View) Seq() uint64 { return v.seq }

// Format is the root's storage format.
func (v *View) Format() int { return int(max(v.format, FirstFormat)) }

// SameManifest reports whether two views of a reader rest on one reading of a manifest, so that the
// later continues the earlier entry by entry.
func (v *View) SameManifest(other *View) bool { return v.base == other.base }

// Holder returns the newest epoch, and its writer unless that has closed.
func (v *View) Holder() (uint64, *records.WriterInfo) { return v.epoch, v.writer }

// Scan walks the keys from one up to, but not including, another.
func (v *View) Scan(ctx context.Context, from, end string) *Iterator {
	return newIterator(ctx, v.layers, from, end)
}

// Get returns a key's value, which the caller must not change.
func (v *View) Get(ctx context.Context, key string) ([]byte, bool, error) {
	layers := v.layers
	for len(layers) > 0 && !layers[0].isRun() { // a key in memory needs no iterator
		if p, ok := layers[0].mem.pairs.Get(key); ok {
			return p.value, p.op != opDelete, nil
		}
		layers = layers[1:]
	}

	it := newIterator(ctx, layers, key, key+"\x00")
	if !it.Next() {
		return nil, false, it.Err()
	}
	return it.Value(), true, nil
}

// PrefixEnd is the first key after all those that start with prefix.
func PrefixEnd(prefix string) string {
	end := []byte(prefix)
	for i := len(end) - 1; i >= 0; i-- {
		if end[i] != 0xff {
			end[i]++
			return string(end[:i+1])
		}
	}
	return lastKey
}

func newView(objects *store.Store, caches *Caches, name manifestName, m *records.Manifest) *View {
	v := &View{
		store:    objects,
		caches:   caches,
		lake:     m.LakeId,
		seq:      m.Seq,
		epoch:    m.Epoch,
		nonce:    m.Nonce,
		writer:   m.Writer,
		fences:   m.Fences,
		format:   m.Format,
		manifest: name,
		base:     m,
	}
	for _, record := range m.Runs {
		v.layers = append(v.layers, v.runLayer(record))
	}
	return v
}

func (v *View) runLayer(record *records.Run) layer {
	return layer{run: openRun(v.store, v.caches, v.lake, record)}
}

func (v *View) ssts() (all []*sst) {
	for _, l := range v.layers {
		if l.isRun() {
			all = append(all, l.run.ssts...)
		}
	}
	return all
}

// Size returns how many SSTs the view reads, their bytes, and the length of the log's tail.
func (v *View) Size() (ssts int, bytes int64, tail uint64) {
	all := v.ssts()
	for _, s := range all {
		bytes += s.Size
	}
	return len(all), bytes, v.seq - v.manifest.seq
}

// isFollowedBy reports whether an entry is the one that comes next.
func (v *View) isFollowedBy(entry *records.LogEntry) bool {
	isChained := entry.Seq == v.seq+1 && bytes.Equal(entry.PreviousNonce, v.nonce) && bytes.Equal(entry.LakeId, v.lake)
	if !isChained {
		return false
	}
	if entry.Opened != nil {
		return entry.Epoch == entry.Seq && entry.Pairs == nil && entry.Runs == nil
	}
	return entry.Epoch == v.epoch && v.writer != nil
}

// contradicts reports whether two views cannot be of one history. Nothing contradicts a nil view.
func (v *View) contradicts(other *View) bool {
	if other == nil {
		return false
	}
	differsAtOneSlot := v.seq == other.seq && !bytes.Equal(v.nonce, other.nonce)
	return differsAtOneSlot || !bytes.Equal(v.lake, other.lake)
}

// after returns the view that includes the next entry.
func (v *View) after(entry *records.LogEntry) (*View, error) {
	next := *v
	next.seq = entry.Seq
	next.epoch = entry.Epoch
	next.nonce = entry.Nonce
	next.format = max(v.format, entry.Format)
	switch {
	case entry.Opened != nil:
		next.writer = entry.Opened
		if v.writer != nil {
			next.fences = append(slices.Clip(v.fences), entry.Seq)
		}
	case entry.Closed:
		next.writer = nil
	}

	for _, record := range entry.Runs {
		next.push(v.runLayer(record))
	}
	if len(entry.Pairs) == 0 {
		return &next, nil
	}
	pairs, err := parseBlock(entry.Pairs)
	if err != nil {
		return nil, err
	}
	top := next.ownMemtable()
	for i := range pairs.len() {
		top.apply(pairs.at(i))
	}
	return &next, nil
}

// ownMemtable gives a view that is still being made a top layer which no other view shares, and returns it.
func (v *View) ownMemtable() *memtable {
	canContinueTop := v.tail > 0 && !v.layers[0].isRun() && !v.frozen
	if canContinueTop {
		v.layers = slices.Clone(v.layers)
		v.layers[0].mem = v.layers[0].mem.clone()
	} else {
		v.push(layer{mem: newMemtable()})
	}
	return v.layers[0].mem
}

// push adds a layer to the tail of a view that is still being made.
func (v *View) push(top layer) {
	v.layers = append([]layer{top}, v.layers...)
	v.tail++
	v.frozen = false
}

// tailWeight measures the log's tail against the point, 1, at which a writer flushes it. The tail is
// what a new reader must fetch, entry by entry, and hold in memory.
func (v *View) tailWeight() float64 {
	const flushBytes, flushLayers = 1 << 20, 3
	bySlots := float64(v.seq-v.manifest.seq) / float64(Sizes.TailSlots)
	byBytes := float64(v.tailBytes()) / flushBytes
	byLayers := float64(v.tail) / flushLayers
	return max(bySlots, byBytes, byLayers)
}

// tailBytes is the memory that the tail takes.
func (v *View) tailBytes() (size int64) {
	for _, l := range v.layers[:v.tail] {
		if l.mem != nil {
			size += l.size()
		}
	}
	return size
}
