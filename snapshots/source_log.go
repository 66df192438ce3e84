package snapshots

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

type sourceLogKey struct {
	snapshot Snapshot
	// table is zero for the log of all tables.
	table   uint64
	history uint64
}

func commitsCost(commits []Commit) int64 { return 512 * int64(len(commits)) }

// SourceLog returns a source's commits up to the snapshot, oldest first. They must not be changed.
func (s Snapshot) SourceLog(ctx context.Context) ([]Commit, error) {
	key := sourceLogKey{snapshot: s, history: s.Root.Head().RetentionChanges}
	return remember(ctx, s.Root.roots, key, commitsCost, func() ([]Commit, error) {
		commits, err := s.Root.source().Log(ctx, nil, s.Number, 0)
		return describeAll(commits), err
	})
}

// SourceHistoryLength bounds a source's table's history, since each commit may cost a request.
const SourceHistoryLength = 100

// SourceHistory returns the last commits that led to a source's table, oldest first. They must not be changed.
func (p Part) SourceHistory(ctx context.Context) ([]Commit, error) {
	key := sourceLogKey{snapshot: p.Snapshot, table: p.State.ID}
	return remember(ctx, p.Root.roots, key, commitsCost, func() ([]Commit, error) {
		commits, err := p.version.Log(ctx, SourceHistoryLength)
		return describeAll(commits), err
	})
}

func describeAll(snapshots []catalog.Snapshot) []Commit {
	commits := make([]Commit, len(snapshots))
	for i, s := range snapshots {
		commits[i] = Describe(s, 0)
	}
	return commits
}

// logSource is LogAfter for a source.
func logSource(ctx context.Context, head Snapshot, after int64, tables []string, last int, visit func(Commit) error) error {
	if len(tables) > 1 {
		return fault.Usage.Errorf("the log of another system's lake is of one table, or of all")
	}
	var table *TableName
	for _, text := range tables {
		name, err := names.ParseTable(text)
		if err != nil {
			return err
		}
		table = &name
	}

	if after >= 0 && last == 0 { // each commit that is described may cost a request
		kept, err := head.Kept(ctx)
		if err != nil {
			return err
		}
		if len(kept) > 0 { // a warehouse lists none
			last = max(len(greaterThan(after, kept)), 1)
		}
	}

	commits, err := head.Root.source().Log(ctx, table, head.Number, last)
	if err != nil {
		return err
	}
	isEarlier := func(commit Commit) bool { return commit.Snapshot <= after }
	return visitAll(slices.DeleteFunc(describeAll(commits), isEarlier), visit)
}
