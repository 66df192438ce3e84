package blockcache

import "sync/atomic"

// Traffic is what the reads of one table have cost.
type Traffic struct {
	// Fetched is the bytes that came from the store, and Read those that readers were given, from anywhere.
	Fetched int64 `json:"bytes_fetched"`
	Read    int64 `json:"bytes_read"`
	// Wasted is the bytes of the fetched blocks that nobody has read. It falls when someone does, while they are in memory.
	Wasted int64 `json:"bytes_wasted"`
}

// account counts a table's traffic. A nil one counts nothing.
type account struct{ fetched, used, read atomic.Int64 }

func (a *account) countFetched(block []byte) {
	if a != nil {
		a.fetched.Add(int64(len(block)))
	}
}

func (a *account) countUsed(block []byte) {
	if a != nil {
		a.used.Add(int64(len(block)))
	}
}

func (a *account) traffic() Traffic {
	used := a.used.Load() // taken first, so that it cannot exceed what was fetched
	fetched := a.fetched.Load()
	return Traffic{Fetched: fetched, Read: a.read.Load(), Wasted: fetched - used}
}
