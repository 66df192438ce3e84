package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/test/rig"
)

func TestRequestsOfACommit(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	w := newLake(m, bucket.URL("lake"), "id INT")
	cost := func() string {
		before := w.Requests()
		w.Apply(`{"comment": {"table": "t", "text": "a"}}`)
		after := w.Requests()

		others := (after.Gets - before.Gets) + (after.Lists - before.Lists) + (after.Deletes - before.Deletes)
		return fmt.Sprint(after.Puts-before.Puts, " PUT, ", others, " other")
	}

	bucket.Take()
	equal(t, "a commit without data", cost(), "1 PUT, 0 other")
	equal(t, "the same, as the store saw it", count(bucket.Take(), "^PUT lake/(log|sst|manifest|data)/"), 1)

	var mounts []*rig.Mount
	for range 8 {
		mounts = append(mounts, m.Mount(bucket.URL("lake")))
	}
	before := w.Requests()
	for _, mount := range mounts {
		contents(t, mount.Dir)
	}
	equal(t, "eight mounts leave the writer's requests as they were", proto.Equal(w.Requests(), before), true)
	equal(t, "a commit beside them", cost(), "1 PUT, 0 other")
}

func TestAnUnknownOutcomeIsSettledByItsKey(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")
	input := m.Write("a.csv", "id\n1\n")
	w := newLake(m, root, "id INT", "--timeout", "1s")

	// The commit's log entry lands, but its reply is lost, and from then on the store is down.
	var down atomic.Bool
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if isPutUnder(r, "/log/") {
			wasDown := down.Swap(true)
			if !wasDown {
				bucket.Forward(httptest.NewRecorder(), r)
			}
		}

		if !down.Load() {
			return false
		}
		return rig.Refuse(w, 503, "SlowDown")
	})

	result := m.Try("append", root, "t", input)
	key := regexp.MustCompile(`--idempotency-key "(.*)"`).FindStringSubmatch(result.Stderr)
	if result.Code != 5 || key == nil {
		t.Fatalf("got %+v", result)
	}
	m.Refused(1, "unavailable|not taken", "gc", root)

	w.Kill()
	bucket.Intercept(nil)
	equal(t, "the retry", m.Run("append", root, "t", input, "--idempotency-key", key[1]), "2")
	equal(t, "the rows", query(m, root, allIDs), "1")
}
