package snapshots

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// commitsAPage bounds the records that Log reads at once. Only tests change it.
var commitsAPage = 1024

// Log calls visit for each kept snapshot, oldest first; with last, for only that many of the newest.
// Given tables, it shows just the changes to those, under any of their names, and to dropped tables of those names.
// It fails with ErrGone if snapshots expire meanwhile, and gc deletes one that it has yet to show.
func (r *Root) Log(ctx context.Context, tables []string, last int, visit func(Commit) error) error {
	return r.LogAfter(ctx, -1, tables, last, visit)
}

// LogAfter is Log for the snapshots whose numbers are greater than one.
func (r *Root) LogAfter(ctx context.Context, after int64, tables []string, last int, visit func(Commit) error) error {
	if last < 0 {
		return fault.Usage.Errorf("‹last› cannot be negative")
	}

	head, err := r.Lake().Head(ctx)
	if err != nil {
		return err
	}
	if r.IsSource() {
		return logSource(ctx, head.Parts[0], after, tables, last, visit)
	}
	filter, err := newLogFilter(ctx, head, tables)
	if err != nil {
		return err
	}
	version := fmt.Sprint(r.Known().Head.RetentionChanges) // the head would not do, since an expiry makes no snapshot
	numbers, err := head.Parts[0].KeptUpTo(ctx, version)
	if err != nil {
		return err
	}

	pages := slices.Collect(slices.Chunk(greaterThan(after, numbers), commitsAPage))
	if last == 0 {
		return r.logAll(ctx, pages, filter, visit)
	}
	return r.logLast(ctx, pages, filter, last, visit)
}

// greaterThan takes numbers in ascending order.
func greaterThan(floor int64, numbers []int64) []int64 {
	return numbers[sort.Search(len(numbers), func(i int) bool { return numbers[i] > floor }):]
}

func (r *Root) logAll(ctx context.Context, pages [][]int64, filter logFilter, visit func(Commit) error) error {
	shown := 0
	for _, page := range pages {
		commits, err := r.logPage(ctx, page, filter)
		if err != nil {
			return err
		}
		if err := visitAll(commits, visit); err != nil {
			return err
		}
		shown += len(commits)
	}

	if shown == 0 {
		return filter.unknown
	}
	return nil
}

func (r *Root) logLast(ctx context.Context, pages [][]int64, filter logFilter, last int, visit func(Commit) error) error {
	var newest []Commit
	for _, page := range slices.Backward(pages) {
		commits, err := r.logPage(ctx, page, filter)
		if err != nil {
			return err
		}
		newest = append(commits, newest...)
		if len(newest) >= last {
			break
		}
	}

	if len(newest) == 0 {
		return filter.unknown
	}
	return visitAll(newest[max(len(newest)-last, 0):], visit)
}

func visitAll(commits []Commit, visit func(Commit) error) error {
	for _, commit := range commits {
		if err := visit(commit); err != nil {
			return err
		}
	}
	return nil
}

func (r *Root) logPage(ctx context.Context, numbers []int64, filter logFilter) ([]Commit, error) {
	found, err := r.Commits(ctx, numbers)
	if err != nil {
		return nil, err
	}

	var commits []Commit
	for _, s := range found {
		if !filter.isEmpty() {
			s.Changes = slices.DeleteFunc(s.Changes, func(c *catalog.Change) bool { return !filter.passes(c) })
			if len(s.Changes) == 0 {
				continue
			}
		}
		commits = append(commits, Describe(s, 0))
	}
	return commits, nil
}

// logFilter picks the changes to some tables.
type logFilter struct {
	// ids are of the tables that have the names now.
	ids    map[uint64]bool
	folded map[TableName]bool
	// unknown is set if the head lacks one of the names. It is the error to give if no commit passes.
	unknown error
}

func newLogFilter(ctx context.Context, head Point, tables []string) (logFilter, error) {
	filter := logFilter{ids: map[uint64]bool{}, folded: map[TableName]bool{}}
	for _, text := range tables {
		name, err := names.ParseTable(text)
		if err != nil {
			return logFilter{}, err
		}
		filter.folded[name.Fold()] = true

		bound, err := head.Lookup(ctx, name)
		if fault.NotFound.Is(err) {
			filter.unknown = err
			continue
		}
		if err != nil {
			return logFilter{}, err
		}
		if bound.TableId != 0 { // a view has no id
			filter.ids[bound.TableId] = true
		}
	}
	return filter, nil
}

func (f logFilter) isEmpty() bool { return len(f.folded) == 0 }

func (f logFilter) passes(c *catalog.Change) bool {
	name := TableName{Schema: c.Schema, Name: c.Name}
	return f.ids[c.TableId] || f.folded[name.Fold()]
}
