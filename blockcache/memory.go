package blockcache

import (
	"bytes"
	"iter"
	"sync/atomic"
)

// freshBlock is a block that has just arrived.
type freshBlock struct {
	data    []byte
	wasRead atomic.Bool
	// unsaved is the block's object, if the block is to go to the disk cache only once it is read.
	unsaved *Object
	// account is that of whoever had the block fetched.
	account *account
}

// markRead reports whether the caller is the block's first reader.
func (b *freshBlock) markRead() (isFirst bool) {
	isFirst = !b.wasRead.Swap(true)
	if isFirst {
		b.account.countUsed(b.data)
	}
	return isFirst
}

// readMemory returns a block for a reader and counts it, or returns nil.
func (c *Cache) readMemory(id blockID) []byte {
	block, isFresh := c.fresh.Get(id)
	if !isFresh {
		return c.readHot(id)
	}

	isFirst := block.markRead()
	if isFirst {
		c.fromStore.Add(1)
		c.offerHot(id, block.data)
		c.saveIfUnsaved(id, block)
	} else {
		c.fromMemory.Add(1)
	}
	return block.data
}

func (c *Cache) readHot(id blockID) []byte {
	data, isHot := c.hot.Get(id.String())
	if isHot {
		c.fromMemory.Add(1)
	}
	return data
}

// isInMemory looks for a block without counting it as read.
func (c *Cache) isInMemory(id blockID) bool {
	if _, isFresh := c.fresh.Get(id); isFresh {
		return true
	}
	_, isHot := c.hot.GetTTL(id.String()) // unlike Get, this is not counted as a use
	return isHot
}

// maxOffers bounds ristretto's queue of offers, which is memory outside its budget.
const maxOffers = 64

// offerHot offers a block to ristretto, which may refuse it.
func (c *Cache) offerHot(id blockID, data []byte) {
	c.hot.Set(id.String(), data, int64(len(data)))

	offers := c.offers.Add(1)
	if offers%maxOffers == 0 {
		c.hot.Wait()
	}
}

// Remember keeps in memory an object that the caller has just written.
func (c *Cache) Remember(object *Object, data []byte) {
	for index, block := range wholeBlocks(object, 0, data) {
		fresh := &freshBlock{data: block}
		fresh.wasRead.Store(true) // so that it is never counted as coming from the store
		c.fresh.Put(object.block(index), fresh, int64(len(block)))
	}
}

// Offer keeps in memory the last bytes of an object, which the caller has fetched, and which a reader may want soon.
// Only what is read goes on to the disk cache. It is plumbing, exported for rlfs's own packages.
func (c *Cache) Offer(object *Object, tail []byte) {
	for index, block := range wholeBlocks(object, object.source.Size-int64(len(tail)), tail) {
		c.fresh.Put(object.block(index), &freshBlock{data: block, unsaved: object}, int64(len(block)))
	}
}

// wholeBlocks yields a copy of each block that lies wholly in some bytes of an object, which begin at an offset.
func wholeBlocks(object *Object, offset int64, data []byte) iter.Seq2[int64, []byte] {
	known := Chunk{Offset: offset, Length: int64(len(data))}
	first, end := unitsOf(known.Offset, known.Length, object.blockSize())

	return func(yield func(int64, []byte) bool) {
		for index := first; index < end; index++ {
			block := object.blockSpan(index)
			if block.within(known) != block {
				continue
			}
			if !yield(index, bytes.Clone(data[block.Offset-offset:][:block.Length])) {
				return
			}
		}
	}
}

func (c *Cache) saveIfUnsaved(id blockID, block *freshBlock) {
	if block.unsaved == nil || c.disk == nil {
		return
	}
	c.spawn(func() { c.unsaved.Add(c.disk.write(block.unsaved, id.index, [][]byte{block.data})) })
}

// Forget drops the cached blocks of a range whose bytes turned out to be bad.
func (c *Cache) Forget(object *Object, offset, length int64) {
	first, end := unitsOf(offset, length, object.blockSize())
	for index := first; index < end; index++ {
		id := object.block(index)
		c.fresh.Remove(id)
		c.hot.Del(id.String())
		c.disk.removeSegment(object, index)
	}
	c.hot.Wait()
}
