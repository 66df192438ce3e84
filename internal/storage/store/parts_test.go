package store_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

const shortStall = 500 * time.Millisecond

func isFirstPart(r *http.Request) bool { return r.ContentLength == 16<<20 }

func isLastPart(r *http.Request) bool { return r.ContentLength == 1<<20 }

// hang reads a request, and never answers it.
func hang(_ http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the client has gone
	<-r.Context().Done()
	return true
}

func slowDown(w http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body)
	return rig.Refuse(w, http.StatusServiceUnavailable, "SlowDown")
}

func TestAFailedPartIsRetriedAlone(t *testing.T) {
	store.SetStallTimeout(t, 2*shortStall)
	for name, start := range clouds {
		t.Run(name, func(t *testing.T) {
			f := start.front(t, overTLS)
			faults := []interceptor{slowDown, hang}
			spoilLast := only(isLastPart, inTurn(faults...))
			var firsts atomic.Int64
			f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if isFirstPart(r) {
					firsts.Add(1)
				}
				return spoilLast(w, r)
			})

			objects := open(t, f.url("lake", true))
			checkLargeObject(t, objects)

			// On a busy machine a healthy request may be taken for stalled, and that counts as a failure too.
			unplanned := objects.Counts.Failures.Load() - int64(len(faults))
			if unplanned < 0 || firsts.Load() > 1+unplanned {
				t.Errorf("the first part was sent %d times, with %d unplanned failures", firsts.Load(), unplanned)
			}
		})
	}
}

func TestAPartThatAlwaysHangsFailsItsUpload(t *testing.T) {
	store.SetStallTimeout(t, shortStall)
	for name, start := range clouds {
		t.Run(name, func(t *testing.T) {
			f := start.front(t, plain)
			f.intercept(only(isLastPart, hang))
			objects := open(t, f.url("lake", true))
			objects.Patience = shortStall

			is(t, objects.PutBytes(t.Context(), "large", []byte(largeObject)), store.ErrUnavailable)

			objects.Patience = time.Minute
			_, err := objects.Stat(t.Context(), "large")
			is(t, err, store.ErrNotFound)
		})
	}
}

// The SDK for GCS reads a whole part before it sends any.
func TestASlowPartIsNotTakenForStalled(t *testing.T) {
	store.SetStallTimeout(t, 2*shortStall)
	for name, start := range clouds {
		t.Run(name, func(t *testing.T) {
			f := start.front(t, plain)
			f.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				if isFirstPart(r) {
					r.Body = &sluggish{ReadCloser: r.Body}
				}
				return false
			})
			checkLargeObject(t, open(t, f.url("lake", true)))
		})
	}
}

// sluggish takes more than a second over a part.
type sluggish struct {
	io.ReadCloser
	read int
}

func (s *sluggish) Read(p []byte) (int, error) {
	const step = 256 << 10
	n, err := s.ReadCloser.Read(p)
	time.Sleep(time.Duration((s.read+n)/step-s.read/step) * 20 * time.Millisecond)
	s.read += n
	return n, err
}

func TestAnUnfinishedUploadIsAborted(t *testing.T) {
	for _, reason := range []string{"cancelled", "refused"} {
		t.Run(reason, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			f := starter(startFakeS3).front(t, plain)
			var aborts atomic.Int64
			failOnce := inTurn(slowDown)
			f.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				switch {
				case r.Method == http.MethodDelete && r.URL.Query().Has("uploadId"):
					aborts.Add(1)
					return failOnce(w, r)
				case !isLastPart(r):
					return false
				case reason == "refused":
					return rig.Refuse(w, http.StatusForbidden, "AccessDenied")
				}
				cancel()
				return hang(w, r)
			})

			err := open(t, f.url("lake", true)).PutBytes(ctx, "large", []byte(largeObject))
			if err == nil || aborts.Load() != 2 {
				t.Errorf("got %v, after %d requests to abort", err, aborts.Load())
			}
		})
	}
}

func TestAnUploadSurvivesTheLossOfItsLastReply(t *testing.T) {
	f := starter(startFakeS3).front(t, plain)
	isJoin := func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploadId") }
	loseReply := func(w http.ResponseWriter, r *http.Request) bool {
		f.behind.ServeHTTP(httptest.NewRecorder(), r)
		return slowDown(w, r)
	}
	f.intercept(only(isJoin, inTurn(loseReply)))

	checkLargeObject(t, open(t, f.url("lake", true)))
}
