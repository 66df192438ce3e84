package ctxlock

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/rlfs/rlfs/test/assert"
)

func TestAWaiterGetsTheLockOrTheCauseOfItsGivingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New()
		assert.NoError(t, m.Lock(t.Context()))

		impatient, giveUp := context.WithCancelCause(t.Context())
		results := make(chan error, 2)
		go func() { results <- m.Lock(impatient) }()
		go func() { results <- m.Lock(t.Context()) }()
		synctest.Wait()

		cause := errors.New("it is too late")
		giveUp(cause)
		synctest.Wait()
		assert.Equal(t, "callers who have stopped waiting", len(results), 1)
		assert.Equal(t, "the error", <-results, cause)

		m.Unlock()
		assert.NoError(t, <-results)
	})
}
