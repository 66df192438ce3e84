package service

import (
	"context"
	"math"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/plan"
)

const maxKeyLength = 1024

// Caller is what the server knows of who sent a request.
type Caller struct {
	// Job is the id under which Status shows the request's progress.
	Job string
	// Local is set for the Unix socket, whose clients are this same user.
	Local bool
}

// Commit applies a request's mutations as one snapshot, or not at all.
func (s *Service) Commit(ctx context.Context, caller Caller, r *api.CommitRequest) (response *api.CommitResponse, err error) {
	if s.Committed != nil {
		start := time.Now()
		defer func() { s.Committed(time.Since(start), err) }()
	}
	ctx, unbind := s.bound(ctx)
	defer unbind()
	j, end := s.newJob(caller.Job)
	defer end()
	claimed := s.uploads.claim(r.Files()) // before any check, so that a refused request leaves none behind
	defer claimed.remove()

	if err := checkRequest(r); err != nil {
		return nil, err
	}
	if err := s.allow(ctx, caller, r.AllowData...); err != nil {
		return nil, err
	}
	branch, err := s.findBranch(ctx, r.Branch)
	if err != nil {
		return nil, err
	}

	c := &committing{Service: s, job: j, branch: branch, key: keyOf(r)}
	response, err = c.replay(ctx)
	if err != nil {
		return nil, err
	}
	if response != nil {
		return response, nil
	}

	inputs := s.inputs(j, claimed)
	if c.branch != nil { // an upload knows only the main line's head
		inputs.Since = math.MaxInt64
	}
	commit := c.commit
	if r.DryRun {
		commit = c.rehearse
	}
	err = s.run(ctx, request{
		job:    j.Job,
		branch: c.branch,
		options: plan.Options{
			Message:    r.Message,
			Author:     r.Author,
			IfSnapshot: r.IfSnapshot,
			Reopen:     r.Reopen,
			Checks:     r.Checks,
			Reserve:    func(table, below uint64) { s.reserve(j, table, below) },
		},
		draft:  func(ctx context.Context, p *plan.Plan) error { return p.Mutate(ctx, r.Mutations, inputs) },
		commit: commit,
	})
	if err != nil {
		return c.refuse(ctx, s.Scratch.Hide(err))
	}
	return c.response, nil
}

func checkRequest(r *api.CommitRequest) error {
	if len(r.IdempotencyKey) > maxKeyLength {
		return fault.Usage.Errorf("the idempotency key has %d bytes, over the limit of %d", len(r.IdempotencyKey), maxKeyLength)
	}
	if err := api.CheckFileCount(len(r.Files())); err != nil {
		return err
	}
	if err := plan.CheckText("message", r.Message); err != nil {
		return err
	}
	return plan.CheckText("author", r.Author)
}

// committing is one Commit call.
type committing struct {
	*Service
	job    *job
	branch *catalog.BranchRecord
	key    requestKey
	// response is set in the commit loop. It may be read only once the loop has answered with success.
	response *api.CommitResponse
}

// replay returns the answer that the request got before, or nil if it has not landed.
func (c *committing) replay(ctx context.Context) (*api.CommitResponse, error) {
	if c.key.name == "" {
		return nil, nil
	}
	return catalog.Ask(ctx, c.readOn(c.branch), func(current *catalog.Catalog) (*api.CommitResponse, error) {
		return c.key.recall(ctx, current, c.Now())
	})
}

func (c *committing) commit(ctx context.Context, p *plan.Plan) error {
	c.openKeys.add(c.key.name)
	return c.await(ctx, &submission{
		change:  onBranch(c.branch, func(ctx context.Context, txn *catalog.Txn) error { return c.applyOnce(ctx, txn, p) }),
		settled: func() { c.openKeys.remove(c.key.name) },
	})
}

// applyOnce runs in the commit loop. It looks for a receipt again, since another sending of the request
// may have landed while this one was planned.
func (c *committing) applyOnce(ctx context.Context, txn *catalog.Txn, p *plan.Plan) error {
	now := c.Now()
	earlier, err := c.key.recall(ctx, &txn.Catalog, now)
	if err != nil {
		return err
	}
	if earlier != nil {
		c.response = earlier
		return nil
	}

	result, err := p.Apply(ctx, txn, now.UnixMicro())
	if err != nil {
		return err
	}
	response := describe(result, txn.Head.Oldest)
	if err := c.key.record(txn, response, now); err != nil {
		return err
	}
	response.Notices = c.job.Notices() // not in the receipt: they may quote a row
	c.response = response
	return nil
}

func describe(result *plan.Result, oldest int64) *api.CommitResponse {
	response := &api.CommitResponse{Snapshot: result.Snapshot, Committed: result.Committed, Oldest: oldest, Expired: result.Expired}
	for _, change := range result.Changes {
		response.Changes = append(response.Changes, &api.TableChange{
			Schema:       change.Schema,
			Name:         change.Name,
			Operations:   change.Operations,
			RowsInserted: change.RowsInserted,
			RowsDeleted:  change.RowsDeleted,
			FilesAdded:   change.FilesAdded,
			FilesRemoved: change.FilesRemoved,
			ReadSnapshot: change.ReadSnapshot,
			ReadTables:   change.ReadTables,
		})
	}
	return response
}

// refuse makes sure that a refusal is true of the root as it is, and of every sending of the request.
// If another sending has landed, it returns that one's answer instead.
func (c *committing) refuse(ctx context.Context, refusal error) (*api.CommitResponse, error) {
	if fault.Unknown.Is(refusal) {
		return nil, refusal
	}

	// In this order, a sending that lands between the two looks is seen by one of them.
	mayStillLand := c.openKeys.has(c.key.name)
	earlier, _ := c.replay(ctx) // if that fails, the refusal is still the better answer
	if earlier != nil {
		return earlier, nil
	}
	if mayStillLand {
		return nil, fault.Unknown.Errorf("an earlier request with this idempotency key may still land: %s", refusal.Error())
	}

	// These rest on the catalog, which is out of date if another writer has taken over unnoticed.
	switch fault.KindOf(refusal) {
	case fault.NotFound, fault.Conflict, fault.Invalid:
		ctx, cancel := context.WithTimeout(ctx, c.Places.Root.Patience)
		defer cancel()
		if err := c.log.Confirm(ctx); err != nil {
			return nil, err
		}
	}
	return nil, c.endOr(refusal)
}
