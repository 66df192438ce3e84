package store

import (
	"testing"
	"time"
)

// SetStallTimeout applies to the stores that the test opens afterwards.
func SetStallTimeout(t *testing.T, timeout time.Duration) {
	before := stallTimeout
	stallTimeout = timeout
	t.Cleanup(func() { stallTimeout = before })
}
