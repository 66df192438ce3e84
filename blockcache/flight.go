package blockcache

// flight is one request to the store, shared by everyone who needs its blocks. It is claimed, flies, and lands.
type flight struct {
	object       *Object
	first, count int64
	account      *account

	// done closes when the flight has landed. Only then may blocks and err be read.
	done   chan struct{}
	blocks []*freshBlock
	err    error
}

// size is the most bytes that the flight brings.
func (f *flight) size() int64 { return f.count * f.object.blockSize() }

// claim finds the flights that already bring wanted blocks, and makes new ones, which the caller
// must fly or land, for the rest. Neighbouring blocks share a flight. It calls wanted with c.mu held.
func (c *Cache) claim(object *Object, first, end int64, account *account, wanted func(index int64) bool) (joined, mine []*flight) {
	c.mu.Lock()
	defer c.mu.Unlock()

	var growing *flight // the new flight that ends just before this block
	for index := first; index < end; index++ {
		if !wanted(index) {
			growing = nil
			continue
		}

		id := object.block(index)
		if other := c.flights[id]; other != nil {
			growing = nil
			isJoined := len(joined) > 0 && joined[len(joined)-1] == other
			if !isJoined {
				joined = append(joined, other)
			}
			continue
		}

		if growing == nil || growing.size() == c.maxRequest {
			growing = &flight{object: object, first: index, account: account, done: make(chan struct{})}
			mine = append(mine, growing)
		}
		growing.count++
		c.flights[id] = growing
	}
	return joined, mine
}

// fly fetches a flight's blocks. It belongs to no reader, so one who gives up fails no other.
func (c *Cache) fly(f *flight) {
	if f.object.source.Checksums != nil {
		if err := c.checked.Acquire(c.background, f.size()); err != nil {
			c.land(f, nil, ErrClosed)
			return
		}
		defer c.checked.Release(f.size())
	}
	if err := c.inFlight.Acquire(c.background, f.size()); err != nil {
		c.land(f, nil, ErrClosed)
		return
	}
	defer c.inFlight.Release(f.size()) // held through the save, so a slow disk slows the fetching

	blocks, err := c.hedge(f)
	c.land(f, blocks, err)
	if err != nil {
		return
	}

	unsaved := c.disk.write(f.object, f.first, blocks)
	c.unsaved.Add(unsaved)
}

// land hands a flight's result to those who wait for it. The blocks enter memory before the flight is taken off
// the list, so that a reader finds each in one or the other.
func (c *Cache) land(f *flight, blocks [][]byte, err error) {
	f.err = err
	for i, data := range blocks {
		block := &freshBlock{data: data, account: f.account}
		f.account.countFetched(data)
		f.blocks = append(f.blocks, block)
		c.fresh.Put(f.object.block(f.first+int64(i)), block, int64(len(data)))
	}

	c.mu.Lock()
	for index := f.first; index < f.first+f.count; index++ {
		delete(c.flights, f.object.block(index))
	}
	c.mu.Unlock()

	close(f.done)
}

// isAtHand reports whether a block is in memory or on its way there.
func (c *Cache) isAtHand(id blockID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.flights[id] != nil || c.isInMemory(id)
}

// claimMissing makes flights for the blocks of an extent that are neither cached nor in flight.
func (c *Cache) claimMissing(extent Extent, account *account) []*flight {
	object := extent.Object
	first, end := extent.blockRange()
	for first < end && c.isInMemory(object.block(first)) { // which often spares a look at the disk
		first++
	}

	onDisk := c.disk.held(object, first, end)
	_, mine := c.claim(object, first, end, account, func(index int64) bool {
		return !onDisk[index-first] && !c.isInMemory(object.block(index))
	})
	return mine
}

// fetchNow begins to fetch what the cache lacks of an extent.
func (c *Cache) fetchNow(extent Extent, account *account) {
	if canFetch(extent) {
		c.launch(c.claimMissing(extent, account))
	}
}

// launch flies flights in the background.
func (c *Cache) launch(flights []*flight) {
	for _, f := range flights {
		started := c.spawn(func() { c.fly(f) })
		if !started {
			c.land(f, nil, ErrClosed)
		}
	}
}
