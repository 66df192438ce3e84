package snapshots

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Prepare takes in each source that is a single table, so that its first reader need not wait. It warns of those that
// fail, unless nothing else is left to show. Then it returns their errors.
func (r *Roots) Prepare(ctx context.Context) error {
	roots := r.All()
	failures := make([]error, len(roots))
	var running sync.WaitGroup
	for i, root := range roots {
		running.Go(func() { failures[i] = root.prepare(ctx) })
	}
	running.Wait()

	if !slices.Contains(failures, nil) {
		return errors.Join(failures...)
	}
	for i, err := range failures {
		if err != nil {
			r.Options.Logger.Warn(fmt.Sprintf("%s: %s", roots[i].Name, err))
		}
	}
	return nil
}

func (r *Root) prepare(ctx context.Context) error {
	source := r.source()
	if source == nil {
		return nil
	}
	name, isOnly := source.OnlyTable()
	if !isOnly {
		return nil
	}

	table, err := source.Table(ctx, source.Head().Snapshot, name)
	if err != nil {
		return err
	}
	_, err = r.partOf(ctx, table)
	return err
}
