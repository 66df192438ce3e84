package snapshots

import (
	"cmp"
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/names"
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
	numbers, err := head.Parts[0].KeptUpTo(ctx, "")
	if err != nil {
		return err
	}
	pages := slices.Collect(slices.Chunk(numbers, 1024))
	if last > 0 {
		slices.Reverse(pages)
	}
	var held []Commit
	for i := 0; i < len(pages) && (last == 0 || len(held) < last); i++ {
		commits, err := r.commits(ctx, pages[i], concerns)
		if len(commits) > 0 {
			unknown = nil
		}
		if last > 0 {
			held, commits = append(commits, held...), nil
		}
		if err = cmp.Or(err, visitAll(commits, visit)); err != nil {
			return err
		}
	}
	return cmp.Or(unknown, visitAll(held[max(len(held)-last, 0):], visit))
}

func visitAll(commits []Commit, visit func(Commit) error) (err error) {
	for i := 0; err == nil && i < len(commits); i++ {
		err = visit(commits[i])
	}
	return err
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
	for _, s := range found {
		if concerns != nil {
			s.Changes = slices.DeleteFunc(s.Changes, func(c *records.Change) bool { return !concerns(c) })
		}
		if concerns == nil || len(s.Changes) > 0 {
			commits = append(commits, Describe(s, 0))
		}
	}
	return commits, err
}
