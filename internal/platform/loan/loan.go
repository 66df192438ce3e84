// Package loan lends buffers for the length of one request. A front that knows when it has sent its reply offers a Loan,
// and whoever fills the reply may take buffers from it. Those are used again, and so cost neither page faults nor collection.
package loan

import (
	"context"
	"sync"
)

// BufferSize is the most that one buffer holds.
const BufferSize = 64 << 10

var free = sync.Pool{New: func() any { return new([BufferSize]byte) }}

// Loan has the buffers of one request. It is not safe for concurrent use.
type Loan struct {
	taken []*[BufferSize]byte
	// spare is what has not been lent of the last of those.
	spare []byte
}

type key struct{}

// Offer returns a context that carries the loan.
func (l *Loan) Offer(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, l) }

// From returns the loan that a context carries, or nil.
func From(ctx context.Context) *Loan {
	offered, _ := ctx.Value(key{}).(*Loan)
	return offered
}

// Take returns a buffer, with any content, that lasts until End. That of a nil Loan is new, and lasts for good.
func (l *Loan) Take(size int64) []byte {
	if l == nil {
		return make([]byte, size)
	}
	if int64(len(l.spare)) < size {
		buffer := free.Get().(*[BufferSize]byte)
		l.taken = append(l.taken, buffer)
		l.spare = buffer[:]
	}

	part := l.spare[:size:size]
	l.spare = l.spare[size:]
	return part
}

// End takes the buffers back. Nothing may use them afterwards.
func (l *Loan) End() {
	for _, buffer := range l.taken {
		free.Put(buffer)
	}
	*l = Loan{}
}
