package tree

import (
	"context"
	"errors"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// everyTable is the table id that asks for all of a commit's changes.
const everyTable = 0

// log is @log.jsonl.
func (p place) log(ctx context.Context) (vfs.Node, error) {
	head, err := p.point(ctx, current)
	if err != nil {
		return nil, err
	}
	modified, err := head.Time(ctx)
	if err != nil {
		return nil, err
	}

	version, err := keptVersion(ctx, head)
	if err != nil {
		return nil, err
	}

	text := longText[int64]{
		parts: len(head.Parts),
		items: func(ctx context.Context, part int) ([]int64, error) {
			return head.Parts[part].KeptUpTo(ctx, version.Content)
		},
		lines: func(ctx context.Context, _ vfs.Base, part int, numbers []int64) ([]byte, error) {
			return p.commitLines(ctx, head.Parts[part].Root, everyTable, numbers)
		},
	}
	return &vfs.Text{Live: true, Version: version, ModTime: modified, Page: text.page}, nil
}

// history is a table's history.jsonl.
func (p tablePlace) history(table *snapshots.Table) vfs.PageFunc {
	text := longText[int64]{
		parts: len(table.Parts),
		items: func(ctx context.Context, part int) ([]int64, error) { return table.Parts[part].History(ctx) },
		lines: func(ctx context.Context, _ vfs.Base, part int, numbers []int64) ([]byte, error) {
			return p.commitLines(ctx, table.Parts[part].Root, table.Parts[part].State.ID, numbers)
		},
	}
	return text.page
}

// commitLines renders snapshots of one root, with their changes to one table or to everyTable.
func (p place) commitLines(ctx context.Context, root *snapshots.Root, table uint64, numbers []int64) ([]byte, error) {
	commits, err := root.Commits(ctx, numbers)
	if errors.Is(err, catalog.ErrGone) { // gc has deleted some since the file was opened
		return nil, vfs.ErrChanged
	}
	if err != nil {
		return nil, err
	}

	var out []byte
	for _, commit := range commits {
		line := snapshots.Describe(commit, table)
		if p.lake.IsUnion() {
			line.Root = root.Name
		}
		out, err = appendJSONLine(out, line)
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// info is a snapshot's @info.json.
func (p place) info(ctx context.Context) (vfs.Node, error) {
	point := *p.pinned
	modified, err := point.Time(ctx)
	if err != nil {
		return nil, err
	}
	version, err := pointVersion(ctx, point)
	if err != nil {
		return nil, err
	}

	render := func(ctx context.Context) ([]byte, error) {
		commits, err := commitsByRoot(ctx, point)
		if err != nil {
			return nil, err
		}
		if !point.Lake.IsUnion() {
			return jsonFile(commits[point.Parts[0].Root.Name])
		}
		return jsonFile(map[string]any{"snapshot": point.Label(), "time": snapshots.FormatTime(modified), "roots": commits})
	}
	return &vfs.Text{Version: version, ModTime: modified, Page: vfs.OnePage(render)}, nil
}

func commitsByRoot(ctx context.Context, point snapshots.Point) (map[string]snapshots.Commit, error) {
	commits := map[string]snapshots.Commit{}
	for _, part := range point.Parts {
		record, err := part.Record(ctx)
		if err != nil {
			return nil, err
		}
		commits[part.Root.Name] = snapshots.Describe(record, everyTable)
	}
	return commits, nil
}
