package e2e

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/rlfs/rlfs/test/rig"
)

// count is how many requests match a pattern, as in rig.Count.
func count(requests []rig.StoreRequest, pattern string) int {
	matching, _ := rig.Count(requests, pattern)
	return matching
}

// isPutUnder reports whether a request writes an object whose path has a folder, such as /log/.
func isPutUnder(r *http.Request, folder string) bool {
	return r.Method == http.MethodPut && strings.Contains(r.URL.Path, folder)
}

// refusing is a store that answers every request with one error.
func refusing(status int, code string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, _ *http.Request) bool { return rig.Refuse(w, status, code) }
}

// hold is a store that never answers.
func hold(_ http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body) // or the server would not see the client go
	<-r.Context().Done()
	return true
}

// holdFirstUpload keeps the first large upload of data waiting until release is closed.
func holdFirstUpload(bucket *rig.Bucket) (held, release chan struct{}) {
	held = make(chan struct{})
	release = make(chan struct{})
	var hasHeld atomic.Bool

	bucket.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		isLargeUpload := isPutUnder(r, "/data/") && r.ContentLength > 100_000
		if !isLargeUpload {
			return false
		}

		isFirst := hasHeld.CompareAndSwap(false, true)
		if isFirst {
			close(held)
			<-release
		}
		return false
	})
	return held, release
}
