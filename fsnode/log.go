package fsnode

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/snapshots"
)

// linesAPage keeps a page of a long text to a few hundred kilobytes.
const linesAPage = 512

// paged renders a text that has some lines for each of several parts, one part after the other. The
// items of a part are asked for again with each page, so they must be cheap and not change.
func paged[T any](parts int, items func(ctx context.Context, part int) ([]T, error), lines func(ctx context.Context, part int, items []T) ([]byte, error)) func(context.Context, int) ([]byte, bool, error) {
	return func(ctx context.Context, page int) ([]byte, bool, error) {
		for part := range parts {
			all, err := items(ctx, part)
			if err != nil {
				return nil, false, err
			}
			pages := (len(all) + linesAPage - 1) / linesAPage
			if page < pages {
				data, err := lines(ctx, part, all[page*linesAPage:min((page+1)*linesAPage, len(all))])
				return data, page+1 < pages || part+1 < parts, err
			}
			page -= pages
		}
		return nil, false, nil
	}
}

// commitLines renders snapshots of one root, showing only the changes to a table unless that is zero.
func commitLines(ctx context.Context, at snapshots.Snapshot, union bool, table uint64, numbers []int64) (out []byte, err error) {
	var commits []catalog.Snapshot
	err = at.Root.Read(ctx, func(c *catalog.Catalog) error {
		commits, err = c.Commits(ctx, numbers)
		if err != nil && c.CheckKept(ctx, numbers[0]) != nil { // gc has been at them since the file was opened
			return kernel.ErrChanged
		}
		return err
	})
	for i := 0; err == nil && i < len(commits); i++ {
		line := snapshots.Describe(commits[i], table)
		if union {
			line.Root = at.Root.Name
		}
		out, err = appendJSON(out, line, false)
	}
	return out, err
}

// log is @log.jsonl.
func (p place) log(ctx context.Context) (kernel.Node, error) {
	head, err := p.point(ctx, current)
	if err != nil {
		return nil, err
	}
	modified, err := head.Time(ctx)
	version := keptVersion(head)
	return &kernel.Text{Live: true, Version: version, ModTime: modified, Page: paged(len(head.Parts),
		func(ctx context.Context, part int) ([]int64, error) { return head.Parts[part].KeptUpTo(ctx, version) },
		func(ctx context.Context, part int, numbers []int64) ([]byte, error) {
			return commitLines(ctx, head.Parts[part], p.lake.IsUnion(), 0, numbers)
		})}, err
}

// info is a snapshot's @info.json.
func (p place) info(ctx context.Context) (kernel.Node, error) {
	point := *p.frozen
	modified, err := point.Time(ctx)
	return &kernel.Text{ModTime: modified, Page: short(func(ctx context.Context) ([]byte, error) {
		each := map[string]snapshots.Commit{}
		for _, part := range point.Parts {
			record, err := part.Record(ctx)
			if err != nil {
				return nil, err
			}
			each[part.Root.Name] = snapshots.Describe(record, 0)
		}
		if !p.lake.IsUnion() {
			return appendJSON(nil, each[point.Parts[0].Root.Name], true)
		}
		return appendJSON(nil, map[string]any{"snapshot": point.Label(), "time": snapshots.FormatTime(modified), "roots": each}, true)
	})}, err
}
