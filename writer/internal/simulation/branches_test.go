package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
)

func keyed(key string, mutations ...*api.Mutation) *api.CommitRequest {
	return &api.CommitRequest{IdempotencyKey: key, Mutations: mutations}
}

// keepStaging is a client that stages a row and a clone on a branch, reads them back after a while, and then publishes or
// discards the branch. Meanwhile the main line replaces its rows, and expires and collects them.
func (r *reader) keepStaging(stormy context.Context) {
	defer r.roots.Close()
	for sleep(stormy, r.upTo(3*time.Second)) {
		row := change{id: r.lastID.Add(1)}
		name := fmt.Sprint("b", row.id)
		if r.commit(keyed("make "+name, &api.Mutation{Kind: &api.Mutation_Branch{Branch: &api.Branch{Name: name}}})).failed {
			continue
		}

		staging := row.request()
		staging.Branch = name
		staging.Mutations = slices.Insert(staging.Mutations, 0, &api.Mutation{Kind: &api.Mutation_Clone{Clone: &api.Clone{Table: "t", NewName: name}}})
		isStaged := !r.commit(staging).failed
		sleep(stormy, r.upTo(6*time.Second))

		isPublished := isStaged && r.publishSometimes(name, row)
		if !isPublished {
			r.commit(keyed("discard "+name, &api.Mutation{Kind: &api.Mutation_Branch{Branch: &api.Branch{Name: name, Delete: true}}}))
		}
	}
}

func (r *reader) publishSometimes(name string, row change) bool {
	cloned, err := r.readBranch(context.Background(), name, row.id)
	r.judge("a read of a branch", err)
	if isMissing(err) {
		r.fail("the branch %s has not ended, but: %v", name, err)
	}
	if err != nil || r.oneIn(4) {
		return false
	}

	row.publishes = name
	call := r.clock.Add(1)
	result := r.commit(row.request())
	r.record(row, result, call)
	if result.failed {
		return false
	}

	r.published.Add(1)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clones[name] = cloned
	return true
}

// readBranch returns the ids in a branch's clone, once it has seen that its table has those and one more.
func (r *reader) readBranch(ctx context.Context, name string, added int64) ([]int64, error) {
	lake, err := r.roots.Whole().Branch(ctx, name)
	if err != nil {
		return nil, err
	}
	head, err := lake.Latest(ctx)
	if err != nil {
		return nil, err
	}
	cloned, err := readIDs(ctx, head, name)
	if err != nil {
		return nil, err
	}
	ids, err := readIDs(ctx, head, "t")
	if err != nil {
		return nil, err
	}

	if !slices.Equal(ids, append(slices.Clone(cloned), added)) {
		r.fail("the branch %s has the rows %v, and its clone %v", name, ids, cloned)
	}
	return cloned, nil
}

// checkClones is for a healthy store.
func (r *reader) checkClones(ctx context.Context) {
	head, err := r.roots.Whole().Latest(ctx)
	if err != nil {
		r.fail("the head cannot be read: %v", err)
		return
	}
	for name, want := range r.clones {
		got, err := readIDs(ctx, head, name)
		if err != nil || !slices.Equal(got, want) {
			r.fail("the clone %s has the rows %v, not %v: %v", name, got, want, err)
		}
	}

	ended, err := catalog.Ask(ctx, head.Parts[0].Read, func(c *catalog.Catalog) ([]*catalog.BranchRecord, error) { return c.EndedBranches(ctx) })
	if err != nil || r.isCollected && len(ended) > 0 {
		r.fail("gc has left %d branches that have ended: %v", len(ended), err)
	}
}
