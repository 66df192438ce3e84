package service

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/plan"
)

// rehearse is commit for a dry run. It applies the plan to a batch that is then dropped.
func (c *committing) rehearse(ctx context.Context, p *plan.Plan) error {
	return c.Read(ctx, func(before *catalog.Catalog) error {
		after, err := catalog.Begin(ctx, before.View().NewBatch())
		if err != nil {
			return err
		}
		err = after.OnBranch(c.branch, func(txn *catalog.Txn) error { return c.applyOnce(ctx, txn, p) })
		if err != nil {
			return err
		}
		if err := after.Finish(); err != nil {
			return err
		}

		c.response.Committed = false
		if len(c.response.Expired) == 0 {
			return nil
		}
		c.response.Freeable, err = c.newlyFreeable(ctx, before, &after.Catalog)
		return err
	})
}

func (c *committing) newlyFreeable(ctx context.Context, before, after *catalog.Catalog) (*api.Freed, error) {
	already, err := gc.Freeable(ctx, before, c.Now())
	if err != nil {
		return nil, err
	}
	then, err := gc.Freeable(ctx, after, c.Now())
	if err != nil {
		return nil, err
	}
	return &api.Freed{Objects: then.Objects - already.Objects, Bytes: then.Bytes - already.Bytes}, nil
}
