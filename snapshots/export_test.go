package snapshots

import "testing"

// SetCommitsAPage makes Log read so many records at once, until the test ends.
func SetCommitsAPage(t *testing.T, count int) {
	usual := commitsAPage
	commitsAPage = count
	t.Cleanup(func() { commitsAPage = usual })
}
