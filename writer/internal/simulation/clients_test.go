package simulation

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

var idColumn = []*schema.Column{{Id: 1, Name: "id", Kind: schema.Int64}}

// change appends a row with an id that no other has.
type change struct {
	id      int64
	replace bool
	// ifSnapshot is zero for a change that applies whatever the head is.
	ifSnapshot int64
	// publishes, if set, is a branch that has the row already.
	publishes string
}

func (c change) request() *api.CommitRequest {
	if c.publishes != "" {
		return keyed(fmt.Sprint(c.id), &api.Mutation{Kind: &api.Mutation_Publish{Publish: &api.Publish{Branch: c.publishes}}})
	}

	data, _ := footer.Constant(idColumn, map[int64]scalar.Key{1: scalar.IntKey(c.id)}, 1) // it can write any integer
	row := &api.Append{Table: "t", Replace: c.replace, Files: []*api.File{{Source: &api.File_Data{Data: data}}}}
	request := &api.CommitRequest{
		IdempotencyKey: fmt.Sprint(c.id),
		Mutations:      []*api.Mutation{{Kind: &api.Mutation_Append{Append: row}}},
	}
	if c.ifSnapshot > 0 {
		request.IfSnapshot = &c.ifSnapshot
	}
	return request
}

// keepCommitting is one client. It goes on after the storm until it knows the outcome of its last commit.
func (w *world) keepCommitting(stormy context.Context) {
	known := int64(1)
	for sleep(stormy, w.upTo(6*time.Second)) {
		c := change{id: w.lastID.Add(1), replace: w.oneIn(4)}
		if w.oneIn(4) {
			c.ifSnapshot = known
		}

		call := w.clock.Add(1)
		result := w.commit(c.request())
		w.record(c, result, call)
		known = max(known, result.snapshot)
	}
}

// commit does as the manual says: after an unknown outcome it retries, with the same key, until it knows.
func (w *world) commit(request *api.CommitRequest) outcome {
	start := time.Now()
	inDoubt := false
	for time.Since(start) < time.Hour {
		response, err := w.someWriter().commit(proto.CloneOf(request))
		w.judge("a commit", err)

		replyIsLost := err == nil && w.oneIn(10)
		switch {
		case replyIsLost, fault.Unknown.Is(err):
			inDoubt = true
			w.unknowns.Add(1)
		case err == nil:
			w.commits.Add(1)
			return outcome{snapshot: response.Snapshot}
		case fault.Conflict.Is(err) && request.IfSnapshot != nil:
			return outcome{conflict: true}
		case !inDoubt, fault.Conflict.Is(err) && request.Mutations[0].GetPublish() != nil:
			return outcome{failed: true}
		}

		if w.isHealed() && w.writer(0).Life().Err() != nil { // a straggling takeover has fenced the last writer
			w.takeOver(context.Background())
		}
		time.Sleep(w.upTo(4 * time.Second))
	}
	w.fail("commit %s never learnt its outcome", request.IdempotencyKey)
	return outcome{failed: true}
}
