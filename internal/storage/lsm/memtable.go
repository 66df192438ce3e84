package lsm

import (
	"context"

	"github.com/tidwall/btree"
)

// memtable holds pairs in memory. One that a View holds is never changed; it is cloned, lazily.
type memtable struct {
	pairs *btree.Map[string, pair]
	bytes int
}

func newMemtable() *memtable { return &memtable{pairs: btree.NewMap[string, pair](16)} }

// clone must not run beside another clone of m, though it may beside reads.
func (m *memtable) clone() *memtable { return &memtable{pairs: m.pairs.Copy(), bytes: m.bytes} }

func (m *memtable) apply(p pair) {
	if older, ok := m.pairs.Get(p.key); ok {
		m.bytes -= older.size()
		combined, stands := p.over(older.op)
		if !stands {
			m.pairs.Delete(p.key)
			return
		}
		p = combined
	}
	m.pairs.Set(p.key, p)
	m.bytes += p.size()
}

// encode returns the pairs as a block.
func (m *memtable) encode() []byte {
	out := make([]byte, 0, m.bytes)
	m.pairs.Scan(func(_ string, p pair) bool {
		out = appendPair(out, p)
		return true
	})
	return out
}

type memCursor struct{ btree.MapIter[string, pair] }

func (c *memCursor) seek(_ context.Context, key string) (pair, bool, error) {
	if !c.Seek(key) {
		return pair{}, false, nil
	}
	return c.Value(), true, nil
}

func (c *memCursor) next(context.Context) (pair, bool, error) {
	if !c.Next() {
		return pair{}, false, nil
	}
	return c.Value(), true, nil
}

func (c *memCursor) cached(string) bool { return true }
