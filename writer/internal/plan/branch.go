package plan

import (
	"context"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// mostBranches bounds the head, which lists them and which every commit writes.
const mostBranches = 1000

// branch makes no snapshot, and does all its work in the commit loop.
func (p *Plan) branch(m *api.Branch) error {
	if m.Delete && m.From != nil {
		return fault.Usage.Errorf("‹delete› does not take ‹from›")
	}
	if p.catalog.BranchRecord() != nil {
		return fault.Usage.Errorf("branches are made and discarded on the main line, so leave out ‹branch›")
	}
	if err := names.Check("branch", m.Name, ""); err != nil {
		return err
	}
	if names.Fold(m.Name) == "main" && !m.Delete {
		return fault.Usage.Errorf("a branch named main would be taken for the main line, which commands use when they have no ‹branch›; choose another name")
	}

	p.afterwards = append(p.afterwards, func(ctx context.Context, txn *catalog.Txn, result *Result) error {
		if err := p.checkLakeUnchanged(txn, result); err != nil {
			return err
		}
		if m.Delete {
			return discardBranch(txn, m.Name, result.Micros)
		}
		return p.makeBranch(ctx, txn, m, result)
	})
	return nil
}

// makeBranch answers with the branch's base, unless the request has made a snapshot.
func (p *Plan) makeBranch(ctx context.Context, txn *catalog.Txn, m *api.Branch, result *Result) error {
	if other, err := txn.Branch(m.Name); err == nil {
		return fault.Conflict.Errorf("the branch %q exists already; publish it, discard it with rlfs branch ‹delete›, or choose another name", other.BranchRecord().Name)
	}
	if len(txn.Head.Branches) >= mostBranches {
		return fault.Invalid.Errorf("the root has %d branches, which is the limit; discard some with rlfs branch ‹delete›", mostBranches)
	}

	number := txn.Head.Snapshot
	if m.From != nil {
		number = *m.From
	}
	base, err := txn.Snapshot(ctx, number)
	if err != nil {
		return err
	}
	expired, err := txn.ExpiredAt(ctx, number)
	if err != nil {
		return err
	}
	if len(expired) > 0 {
		return fault.Invalid.Errorf("a branch needs every table, and the history of %s has expired at snapshot %d; start from a later one", expired[0].FullName(), number)
	}

	p.remarkOnFormat(txn)
	txn.AddBranch(m.Name, base, result.Micros)
	if !result.Committed {
		result.Snapshot = number
	}
	return nil
}

func discardBranch(txn *catalog.Txn, name string, micros int64) error {
	line, err := txn.Branch(name)
	if err != nil {
		return err
	}
	txn.EndBranch(line.BranchRecord(), micros)
	return nil
}

// remarkOnFormat is for a change that needs the second format.
func (p *Plan) remarkOnFormat(txn *catalog.Txn) {
	if txn.View().Format() == lsm.FirstFormat {
		p.job.Notice("this moves the root to storage format 2, so every mount and writer of it needs an rlfs that knows that format")
	}
}
