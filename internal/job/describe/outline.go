package describe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/snapshots"
)

// Outliner describes a point a part at a time: first all but the files, and then those of each table. So a lake of
// any size takes little memory, and any time may pass as long as the store answers.
type Outliner struct {
	Point snapshots.Point
	// Timeout bounds each wait for the store.
	Timeout time.Duration
	// StandIn returns the view that takes the place of a table which cannot be shown.
	StandIn func(name names.Table, cause error) *description.View
}

// tablesAtOnce is how many tables are opened side by side. That takes a few round trips in a root, and a mirror in a source.
const tablesAtOnce = 4

// Outline is Snapshot without the tables' Files. It also returns the names of the tables that have stand-ins.
func (o Outliner) Outline(ctx context.Context) (outline *description.Snapshot, standIns []names.Table, err error) {
	outline, err = patiently(ctx, o.Timeout, o.listNames)
	if err != nil {
		return nil, nil, err
	}

	var tables []*description.Member
	for _, s := range outline.Schemas {
		for i := range s.Members {
			if s.Members[i].Table != nil {
				tables = append(tables, &s.Members[i])
			}
		}
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(tablesAtOnce)
	for _, member := range tables {
		group.Go(func() error { return o.fillTable(ctx, member) })
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}

	for _, member := range tables {
		if member.View != nil {
			standIns = append(standIns, member.View.Name)
		}
	}
	return outline, standIns, nil
}

// CanShow reports whether a table can be opened now.
func (o Outliner) CanShow(ctx context.Context, name names.Table) bool {
	_, err := o.open(ctx, name)
	return err == nil
}

// listNames describes the commit and the views, and gives each table only its name.
func (o Outliner) listNames(ctx context.Context) (*description.Snapshot, error) {
	outline, err := commitOf(ctx, o.Point)
	if err != nil {
		return nil, err
	}
	schemas, err := o.Point.Schemas(ctx)
	if err != nil {
		return nil, err
	}

	for _, s := range schemas {
		bindings, err := o.Point.Names(ctx, s.GetName())
		if err != nil {
			return nil, err
		}

		members := make([]description.Member, len(bindings))
		for i, bound := range bindings {
			name := names.Table{Schema: s.GetName(), Name: bound.GetName()}
			if view := bound.View; view != nil {
				members[i].View = &description.View{Name: name, Query: view.Query, Comment: view.Comment, ColumnNames: view.ColumnNames}
			} else {
				members[i].Table = &description.Table{Name: name}
			}
		}
		outline.Schemas = append(outline.Schemas, description.Schema{Name: s.GetName(), Members: members})
	}
	return outline, nil
}

func (o Outliner) fillTable(ctx context.Context, member *description.Member) error {
	name := member.Table.Name
	table, err := o.open(ctx, name)
	if isRefusal(err) {
		*member = description.Member{View: o.StandIn(name, err)}
		return nil
	}
	if err != nil {
		return fmt.Errorf("table %s: %w", name, err)
	}

	member.Table = WithoutFiles(table)
	member.Table.Name = name // as it is listed, which is how a path must spell it
	return nil
}

// isRefusal tells an error that lies in the table from an outage, which must leave no trace in a description.
// A source may list a table that it cannot find at this point.
func isRefusal(err error) bool {
	return snapshots.FailsAlone(err) || fault.NotFound.Is(err)
}

func (o Outliner) open(ctx context.Context, name names.Table) (*snapshots.Table, error) {
	return patiently(ctx, o.Timeout, func(ctx context.Context) (*snapshots.Table, error) { return o.Point.Table(ctx, name) })
}

// statsAtOnce is how many columns' stats EachFile holds at a time, over all the files of a batch.
const statsAtOnce = 1 << 15

// EachFile visits the files of one of the outline's tables, with their stats.
func (o Outliner) EachFile(ctx context.Context, described *description.Table, visit func(description.File) error) error {
	table, err := o.open(ctx, described.Name)
	if err != nil {
		return err
	}
	_, count, _ := table.Totals()
	batch := max(statsAtOnce/len(schema.Leaves(described.Columns...)), 1)

	for start := 0; start < int(count); start += batch {
		files, err := patiently(ctx, o.Timeout, func(ctx context.Context) ([]description.File, error) {
			return Files(ctx, table, start, min(start+batch, int(count)), Options{})
		})
		if err != nil {
			return err
		}
		for _, file := range files {
			if err := visit(file); err != nil {
				return err
			}
		}
	}
	return nil
}

var errTimeout = errors.New("the store did not answer within the timeout")

// patiently runs a call within the timeout, and again for as long as it waits for a source's table to be taken in.
func patiently[T any](ctx context.Context, timeout time.Duration, call func(context.Context) (T, error)) (T, error) {
	for {
		bounded, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
		result, err := call(bounded)
		cancel()
		if !errors.Is(err, fault.ErrInProgress) || ctx.Err() != nil {
			return result, err
		}
	}
}
