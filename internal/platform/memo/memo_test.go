package memo

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	const unit = 1000
	type cache = Cache[string, int]
	put := func(c *cache, key string, units int64) { c.Put(key, 0, units*unit-entryOverhead) }

	for _, test := range []struct {
		name string
		then func(c *cache) // a, b and c fill the budget
		want string
	}{
		{"a full cache keeps all", func(*cache) {}, "a b c"},
		{"one more evicts the oldest", func(c *cache) { put(c, "d", 1) }, "b c d"},
		{"a large one evicts several", func(c *cache) { put(c, "d", 2) }, "c d"},
		{"one over the budget stays alone", func(c *cache) { put(c, "d", 9) }, "d"},
		{"a replaced value is paid for once", func(c *cache) { put(c, "b", 1) }, "a c b"},
		{"a read counts as a use", func(c *cache) {
			c.Get("a")
			put(c, "d", 1)
		}, "c a d"},
		{"a removal frees its room", func(c *cache) {
			c.Remove("b")
			put(c, "d", 1)
		}, "a c d"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := New[string, int](3 * unit)
			for _, key := range []string{"a", "b", "c"} {
				put(c, key, 1)
			}
			test.then(c)
			if got := strings.Join(c.entries.Keys(), " "); got != test.want {
				t.Errorf("oldest first, it holds %q, want %q", got, test.want)
			}
		})
	}
}

func TestCallersOfOneKeyMakeItOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New[string, int](1 << 20)
		release := make(chan struct{})
		var builds atomic.Int64
		build := func() (int, int64, error) {
			builds.Add(1)
			<-release
			return 7, 1, nil
		}

		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				if got, err := c.Load(t.Context(), "key", build); got != 7 || err != nil {
					t.Errorf("got %d, %v", got, err)
				}
			})
		}
		synctest.Wait()
		close(release)
		callers.Wait()

		if builds.Load() != 1 {
			t.Errorf("it was made %d times", builds.Load())
		}
	})
}

func TestAFailureIsNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New[string, int](1 << 20)
		failure := errors.New("the first caller's own failure")
		release := make(chan struct{})

		var callers sync.WaitGroup
		callers.Go(func() {
			_, err := c.Load(t.Context(), "key", func() (int, int64, error) {
				<-release
				return 1, 1, failure
			})
			if !errors.Is(err, failure) {
				t.Errorf("the first caller got %v", err)
			}
		})
		synctest.Wait()
		callers.Go(func() {
			got, err := c.Load(t.Context(), "key", func() (int, int64, error) { return 2, 1, nil })
			if got != 2 || err != nil {
				t.Errorf("the second caller got %d, %v", got, err)
			}
		})
		synctest.Wait()
		close(release)
		callers.Wait()
	})
}

func TestAWaiterCanGiveUp(t *testing.T) {
	c := New[string, int](1 << 20)
	impatient, cancel := context.WithCancel(t.Context())
	cancel()

	_, err := c.Load(t.Context(), "key", func() (int, int64, error) {
		_, err := c.Load(impatient, "key", nil)
		return 0, 0, err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
