package service

import (
	"bytes"
	"context"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/rig"
)

func TestARequestWithAKeyLandsOnce(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.commit(create("a"))
		r := x.keyed("k", rig.AppendText("a", "id\n007\n"))
		want := func(when string, snapshot int64, replayed bool) {
			x.Helper()
			got := x.send(r)
			hasNotices := len(got.Notices) > 0 // they may quote a row, so no receipt keeps them
			if got.Snapshot != snapshot || got.Replayed != replayed || hasNotices == replayed {
				x.Errorf("%s: got %v", when, got)
			}
		}

		want("at first", 2, false)
		want("again", 2, true)

		x.s.Abandon()
		x.s = x.open(Takeover, "")
		want("after a crash", 2, true)

		_, err := x.try(x.keyed("k", create("b")))
		x.wantError(err, fault.Conflict, "was used for another request, which gave snapshot 2")

		x.daysAhead.Store(6)
		want("within a week", 2, true)
		x.daysAhead.Store(8)
		want("after a week", 3, false)
		x.wantTables("a 2")
	})
}

func TestTwoSendingsThatWaitTogetherLandOnce(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.commit(create("a"))
		release := x.holdLog()
		r := x.keyed("k", rig.AppendText("a", "id\n1\n"))
		first := x.beginCommit(r)
		second := x.beginCommit(r)
		release()

		_, err := first.wait()
		rig.Check(x, err)
		response, err := second.wait()
		if err != nil || !response.Replayed {
			x.Errorf("got %v and %v", response, err)
		}
		x.wantTables("a 1")
	})
}

func TestASendingIsNotRefusedWhileAnEarlierOneMayLand(t *testing.T) {
	withFixture(t, func(x *fixture) {
		x.commit(create("a"))
		r := x.keyed("k", appendFile(`"upload": "`+x.upload("id\n1\n")+`"`))
		release := x.holdLog()
		first := x.beginCommit(r)
		first.cancel()
		_, err := first.wait()
		x.wantError(err, fault.Unknown, context.Canceled.Error())

		// The first sending has used up the upload, which alone would be a plain refusal.
		_, err = x.try(r)
		x.wantError(err, fault.Unknown, "an earlier request with this idempotency key may still land")

		release()
		x.wantTables("a 1")
		if response := x.send(r); !response.Replayed {
			x.Errorf("got %v", response)
		}
	})
}

func TestWhichRequestsAreTheSame(t *testing.T) {
	file := func(r *api.CommitRequest) *api.File { return r.Files()[0] }
	for _, c := range []struct {
		name   string
		change func(*api.CommitRequest)
		same   bool
	}{
		{name: "another author", change: func(r *api.CommitRequest) { r.Author = "b" }, same: true},
		{name: "other allowed places", change: func(r *api.CommitRequest) { r.AllowData = []string{"/data"} }, same: true},
		{name: "another name for the upload", change: func(r *api.CommitRequest) { file(r).Name = "b.csv" }, same: true},
		{name: "its bytes uploaded again", change: func(r *api.CommitRequest) { file(r).Source = &api.File_Upload{Upload: "hash.2"} }, same: true},
		{name: "other bytes", change: func(r *api.CommitRequest) { file(r).Source = &api.File_Upload{Upload: "other.1"} }},
		{name: "another message", change: func(r *api.CommitRequest) { r.Message = "b" }},
	} {
		original := rig.Request(t, appendFile(`"upload": "hash.1"`))
		changed := rig.Request(t, appendFile(`"upload": "hash.1"`))
		c.change(changed)
		if same := bytes.Equal(digest(original), digest(changed)); same != c.same {
			t.Errorf("%s: got %t", c.name, same)
		}
	}
}
