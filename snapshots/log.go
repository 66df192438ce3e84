package snapshots

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// Log calls visit for each kept snapshot, oldest first; with last, for only that many of the newest.
// Given tables, it shows just the changes to those, under any of their names, and to dropped tables of those names.
func (r *Root) Log(ctx context.Context, tables []string, last int, visit func(Commit) error) error {
	head, err := r.Lake().Head(ctx)
	if err != nil {
		return err
	}
	concerns, unknown, err := changesTo(ctx, head, tables)
	if err != nil {
		return err
	}
	numbers, err := head.Parts[0].KeptUpTo(ctx, fmt.Sprint(r.Known().Head.RetentionChanges)) // an expiry makes no snapshot
	if err != nil {
		return err
	}

	pages := slices.Collect(slices.Chunk(numbers, 1024))
	if last > 0 {
		slices.Reverse(pages)
	}
	var held []Commit
	for _, page := range pages {
		commits, err := r.commits(ctx, page, concerns)
		if err != nil {
			return err
		}
		if len(commits) > 0 {
			unknown = nil
		}
		if last == 0 {
			if err := visitAll(commits, visit); err != nil {
				return err
			}
			continue
		}
		held = append(commits, held...)
		if len(held) >= last {
			break
		}
	}
	if unknown != nil {
		return unknown
	}
	return visitAll(held[max(len(held)-last, 0):], visit)
}

func visitAll(commits []Commit, visit func(Commit) error) error {
	for _, commit := range commits {
		if err := visit(commit); err != nil {
			return err
		}
	}
	return nil
}

// changesTo returns a filter, which is nil for no tables, and the error to give if it passes nothing.
func changesTo(ctx context.Context, head Point, tables []string) (concerns func(*records.Change) bool, unknown, err error) {
	if len(tables) == 0 {
		return nil, nil, nil
	}
	ids, folded := map[uint64]bool{}, map[names.Table]bool{}
	for _, text := range tables {
		name, err := names.ParseTable(text)
		if err != nil {
			return nil, nil, err
		}
		bound, err := head.Lookup(ctx, name)
		if folded[name.Fold()] = true; fault.NotFound.Is(err) {
			unknown = err
		} else if err != nil {
			return nil, nil, err
		} else {
			ids[bound.TableId] = true
		}
	}
	return func(c *records.Change) bool {
		return c.TableId != 0 && ids[c.TableId] || folded[names.Table{Schema: c.Schema, Name: c.Name}.Fold()]
	}, unknown, nil
}

func (r *Root) commits(ctx context.Context, numbers []int64, concerns func(*records.Change) bool) (commits []Commit, err error) {
	var found []catalog.Snapshot
	err = r.Read(ctx, func(c *catalog.Catalog) (err error) {
		found, err = c.Commits(ctx, numbers)
		return err
	})
	if err != nil {
		return nil, err
	}

	for _, s := range found {
		if concerns != nil {
			s.Changes = slices.DeleteFunc(s.Changes, func(c *records.Change) bool { return !concerns(c) })
		}
		if concerns == nil || len(s.Changes) > 0 {
			commits = append(commits, Describe(s, 0))
		}
	}
	return commits, nil
}
