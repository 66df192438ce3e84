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
	nonce      []byte
	writer     *records.WriterInfo
	fences     []uint64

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
	for ; len(layers) > 0 && layers[0].mem != nil; layers = layers[1:] {
		if p, ok := layers[0].mem.pairs.Get(key); ok {
			return p.value, p.op != opDelete, nil
		}
	}
	it := newIterator(ctx, layers, key, key+"\x00")
	found := it.Next()
	return it.Value(), found, it.Err()
}

// PrefixEnd is the first key after all those that start with prefix.
func PrefixEnd(prefix string) string {
	end := bytes.Clone([]byte(prefix))
	for i := len(end) - 1; i >= 0; i-- {
		if end[i]++; end[i] != 0 {
			return string(end[:i+1])
		}
	}
	return lastKey
}

func newView(objects *store.Store, caches *Caches, name manifestName, m *records.Manifest) *View {
	v := &View{
		store: objects, caches: caches, manifest: name, base: m,
		lake: m.LakeId, seq: m.Seq, epoch: m.Epoch, nonce: m.Nonce, writer: m.Writer, fences: m.Fences,
	}
	for _, record := range m.Runs {
		v.layers = append(v.layers, v.runLayer(record))
	}
	return v
}

func (v *View) runLayer(record *records.Run) layer {
	return layer{run: openRun(v.store, v.caches, v.lake, record)}
}

// follows reports whether an entry is the one that comes next.
func (v *View) follows(entry *records.LogEntry) bool {
	inEpoch := entry.Opened == nil && entry.Epoch == v.epoch && v.writer != nil
	opensEpoch := entry.Opened != nil && entry.Epoch == entry.Seq && entry.Pairs == nil && entry.Runs == nil
	return entry.Seq == v.seq+1 && bytes.Equal(entry.PreviousNonce, v.nonce) && bytes.Equal(entry.LakeId, v.lake) && (inEpoch || opensEpoch)
}

// after returns the view that includes the next entry.
func (v *View) after(entry *records.LogEntry) (*View, error) {
	next := *v
	next.seq, next.epoch, next.nonce = entry.Seq, entry.Epoch, entry.Nonce
	switch {
	case entry.Opened != nil:
		if next.writer = entry.Opened; v.writer != nil {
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
	if next.tail > 0 && next.layers[0].mem != nil && !next.frozen {
		next.layers = slices.Clone(next.layers)
		next.layers[0].mem = next.layers[0].mem.clone()
	} else {
		next.push(layer{mem: newMemtable()})
	}
	for i := range pairs.len() {
		next.layers[0].mem.apply(pairs.at(i))
	}
	return &next, nil
}

func (v *View) push(top layer) {
	v.layers, v.tail, v.frozen = append([]layer{top}, v.layers...), v.tail+1, false
}

// tailWeight measures the log's tail against the point, 1, at which a writer folds it into an SST.
// The tail is what a new reader must fetch, entry by entry, and hold in memory.
func (v *View) tailWeight() float64 {
	const memory, layers = 1 << 20, 3
	return max(float64(v.seq-v.manifest.seq)/float64(Sizes.TailSlots), float64(v.tailBytes())/memory, float64(v.tail)/layers)
}

// Past maxTailBytes, a commit waits for the tail to be folded.
const maxTailBytes = 4 << 20

func (v *View) tailBytes() (size int64) {
	for _, l := range v.layers[:v.tail] {
		if l.mem != nil {
			size += l.size()
		}
	}
	return size
}
