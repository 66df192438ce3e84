package tree

import (
	"context"
	"errors"
	"slices"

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

	var runs []commitRun
	for _, part := range head.Parts {
		run := commitRun{root: part.Root, table: everyTable}
		if part.Root.IsSource() {
			run.commits = part.SourceLog
		} else {
			run.numbers = func(ctx context.Context) ([]int64, error) { return part.KeptUpTo(ctx, version.Content) }
		}
		runs = append(runs, run)
	}
	return &vfs.Text{Live: true, Version: version, ModTime: modified, Page: p.commitPages(runs)}, nil
}

// history is a table's history.jsonl.
func (p tablePlace) history(table *snapshots.Table) vfs.PageFunc {
	return p.commitPages(historyRuns(table))
}

func historyRuns(table *snapshots.Table) (runs []commitRun) {
	for _, part := range table.Parts {
		run := commitRun{root: part.Root, table: part.State.ID}
		if part.IsMirrored() {
			run.commits = part.SourceHistory
		} else {
			run.numbers = part.History
		}
		runs = append(runs, run)
	}
	return runs
}

// commitRun is one root's share of a log. A root's commits are read by their numbers, a page at a time, with their
// changes to one table or to everyTable. A source gives all of its commits at once.
type commitRun struct {
	root    *snapshots.Root
	table   uint64
	numbers func(context.Context) ([]int64, error)
	commits func(context.Context) ([]snapshots.Commit, error)
}

// items are the snapshots' numbers or, for a source, the commits' positions.
func (r commitRun) items(ctx context.Context) ([]int64, error) {
	if r.numbers != nil {
		return r.numbers(ctx)
	}
	commits, err := r.commits(ctx)
	if err != nil {
		return nil, err
	}
	positions := make([]int64, len(commits))
	for i := range positions {
		positions[i] = int64(i)
	}
	return positions, nil
}

// read returns the commits of some items that follow each other.
func (r commitRun) read(ctx context.Context, items []int64) ([]snapshots.Commit, error) {
	if r.numbers == nil {
		commits, err := r.commits(ctx)
		if err != nil {
			return nil, err
		}
		if items[len(items)-1] >= int64(len(commits)) { // the source has let go of some since the file was opened
			return nil, vfs.ErrChanged
		}
		return commits[items[0]:][:len(items)], nil
	}

	records, err := r.root.Commits(ctx, items)
	if errors.Is(err, catalog.ErrGone) { // gc has deleted some since the file was opened
		return nil, vfs.ErrChanged
	}
	if err != nil {
		return nil, err
	}

	var commits []snapshots.Commit
	for _, record := range records {
		commits = append(commits, snapshots.Describe(record, r.table))
	}
	return commits, nil
}

func (p place) commitPages(runs []commitRun) vfs.PageFunc {
	text := longText[int64]{
		parts: len(runs),
		items: func(ctx context.Context, part int) ([]int64, error) { return runs[part].items(ctx) },
		lines: func(ctx context.Context, _ vfs.Base, part int, items []int64) ([]byte, error) {
			return p.commitsJSON(ctx, runs[part], items)
		},
	}
	return text.page
}

// readCommits names each commit's root, in a union.
func (p place) readCommits(ctx context.Context, run commitRun, items []int64) ([]snapshots.Commit, error) {
	commits, err := run.read(ctx, items)
	if err != nil || !p.lake.IsUnion() {
		return commits, err
	}

	named := slices.Clone(commits) // a source's are shared
	for i := range named {
		named[i].Root = run.root.Name
	}
	return named, nil
}

func (p place) commitsJSON(ctx context.Context, run commitRun, items []int64) ([]byte, error) {
	commits, err := p.readCommits(ctx, run, items)
	if err != nil {
		return nil, err
	}

	var out []byte
	for _, line := range commits {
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
	return &vfs.Text{Live: p.mayChange(), Version: version, ModTime: modified, Page: vfs.OnePage(render)}, nil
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
