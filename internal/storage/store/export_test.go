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

// ForgetS3Accounts makes the next Open read the environment again, even for a port that an earlier test had.
func ForgetS3Accounts() {
	s3Accounts.Lock()
	defer s3Accounts.Unlock()
	clear(s3Accounts.bySettings)
}
