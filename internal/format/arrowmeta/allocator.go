package arrowmeta

import "github.com/apache/arrow-go/v18/arrow/memory"

// Allocator refuses what a damaged message may ask for. arrow-go's reader turns its panic into an error.
type Allocator struct {
	// Limit is the most that may be held at once, and Exceeded the error for more.
	Limit    int
	Exceeded error

	held int
}

// Allocate implements memory.Allocator.
func (a *Allocator) Allocate(size int) []byte { return a.Reallocate(size, nil) }

// Reallocate implements memory.Allocator.
func (a *Allocator) Reallocate(size int, old []byte) []byte {
	growth := size - len(old)
	if size < 0 || growth > a.Limit-a.held {
		panic(a.Exceeded)
	}
	a.held += growth
	return memory.DefaultAllocator.Reallocate(size, old)
}

// Free implements memory.Allocator.
func (a *Allocator) Free(buffer []byte) { a.held -= len(buffer) }
