package diff

import (
	"cmp"
	"context"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

// end is one of the two states that are compared.
type end struct {
	label string
	point snapshots.Point
	// table is nil if there is none at the point.
	table *snapshots.Table
}

func (e end) columns() []*schema.Column {
	if e.table == nil {
		return nil
	}
	return e.table.Columns()
}

// findEnds takes the table of the name at each end. Where only one has that name, it follows the table through a rename.
func findEnds(ctx context.Context, lake *snapshots.Lake, request Request) (from, to end, err error) {
	from, err = findEndOrBranch(ctx, lake, request.Table, request.From)
	if err != nil {
		return end{}, end{}, err
	}
	to, err = findEndOrBranch(ctx, lake, request.Table, request.To)
	if err != nil {
		return end{}, end{}, err
	}

	switch {
	case from.table == nil && to.table == nil:
		err = fault.NotFound.Errorf("there is no table %s at snapshot %s or %s", request.Table, from.label, to.label)
	case from.table == nil:
		err = from.follow(ctx, to.table)
	case to.table == nil:
		err = to.follow(ctx, from.table)
	}
	return from, to, err
}

// BranchPrefix makes a name a branch's, even if a tag has it too.
const BranchPrefix = "@branch/"

// findEndOrBranch takes a name that is no snapshot's for a branch's, which stands for the head of that.
func findEndOrBranch(ctx context.Context, lake *snapshots.Lake, name snapshots.TableName, text string) (end, error) {
	if branch, isBranch := strings.CutPrefix(text, BranchPrefix); isBranch {
		return findBranchHead(ctx, lake, name, branch)
	}

	found, err := findEnd(ctx, lake, name, text)
	if !fault.NotFound.Is(err) || lake.IsLabel(text) {
		return found, err
	}
	if _, branchErr := lake.Branch(ctx, text); branchErr != nil {
		return end{}, err
	}
	return findBranchHead(ctx, lake, name, text)
}

func findBranchHead(ctx context.Context, lake *snapshots.Lake, name snapshots.TableName, branch string) (end, error) {
	line, err := lake.Branch(ctx, branch)
	if err != nil {
		return end{}, err
	}
	found, err := findEnd(ctx, line, name, "head")
	if err != nil {
		return end{}, err
	}

	found.label = BranchPrefix + branch
	return found, nil
}

func findEnd(ctx context.Context, lake *snapshots.Lake, name snapshots.TableName, text string) (end, error) {
	table, err := lake.ResolveTable(ctx, name, text)
	if err == nil {
		version, _ := table.Label()
		return end{label: cmp.Or(version, table.Point.Label()), table: table}, nil
	}
	if !fault.NotFound.Is(err) {
		return end{}, err
	}

	// It must be the name that is missing, and not the snapshot, or the table's files there.
	point, pointErr := lake.Resolve(ctx, text)
	if pointErr != nil {
		return end{}, err
	}
	if _, nameErr := point.Lookup(ctx, name); !fault.NotFound.Is(nameErr) {
		return end{}, err
	}
	return end{label: point.Label(), point: point}, nil
}

// follow looks for the other end's table under any name.
func (e *end) follow(ctx context.Context, other *snapshots.Table) (err error) {
	e.table, err = other.At(ctx, e.point)
	if fault.NotFound.Is(err) {
		return nil
	}
	return err
}
