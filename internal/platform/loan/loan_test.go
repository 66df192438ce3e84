package loan_test

import (
	"testing"

	"github.com/rlfs/rlfs/internal/platform/loan"
	"github.com/rlfs/rlfs/test/assert"
)

func TestNoBufferIsLentTwiceAtOnce(t *testing.T) {
	var first, second loan.Loan
	first.Take(1)
	first.End()
	first.End() // which must not free the buffer again

	a := loan.From(first.Offer(t.Context())).Take(1)
	b := second.Take(loan.BufferSize)
	withoutLoan := loan.From(t.Context()).Take(1)
	a[0], b[0], withoutLoan[0] = 'a', 'b', 'c'
	assert.Equal(t, "the first bytes", string([]byte{a[0], b[0], withoutLoan[0]}), "abc")
}
