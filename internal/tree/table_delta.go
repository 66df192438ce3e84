package tree

import (
	"context"
	"path"
	"regexp"
	"slices"
	"sort"
	"time"

	"github.com/rlfs/rlfs/internal/job/describe"
	"github.com/rlfs/rlfs/internal/lakes/deltalog"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// deltaLogDir is a pinned table's _delta_log.
func (p tablePlace) deltaLogDir() *vfs.Dir {
	dir := p.dir()
	dir.Open = p.listDeltaLog
	dir.Lookup = p.lookupDeltaFile
	return dir
}

// noLiveDeltaLog is the error for _delta_log in the live tree. A reader that follows a Delta table asks for each next commit
// by its number, and could stay behind for good, since these logs have no such chain.
//
// The name is only missing, so that a program which probes for it goes on to read plain Parquet. A Delta reader then says
// only that this is no table, so the advice is logged, once. It is no last error, since such a probe would crowd out a real one.
func (p tablePlace) noLiveDeltaLog() error {
	table := path.Join(names.Escape(p.name.Schema), names.Escape(p.name.Name))
	err := mistyped("only a pinned table has a %s; give a Delta reader %s", deltalog.Folder, path.Join(p.lakePath, "@head", table))
	if !p.options.Quiet {
		p.deltaAdvice.Do(func() { p.roots.Options.Logger.Info(err.Error()) })
	}
	return err
}

// deltaLog is the log of a table at a place.
type deltaLog struct {
	*deltalog.Log
	table *snapshots.Table
	state deltalog.State
}

func (p tablePlace) deltaLog(ctx context.Context) (deltaLog, error) {
	table, err := p.table(ctx, current)
	if err != nil {
		return deltaLog{}, err
	}
	state, err := deltaState(ctx, table)
	if err != nil {
		return deltaLog{}, err
	}

	log, err := deltalog.New(describe.WithoutFiles(table), state)
	if err != nil {
		return deltaLog{}, err
	}
	return deltaLog{Log: log, table: table, state: state}, nil
}

// deltaState numbers a table by the snapshot that last changed it, so that commits to other tables disturb no reader of @head.
// A union has the sum of its roots' numbers, which rises when any does. A root that lacks the table counts with its snapshot,
// since it may have dropped it.
func deltaState(ctx context.Context, table *snapshots.Table) (deltalog.State, error) {
	state := deltalog.State{DataFolder: dataName}
	state.Files, state.Describe = servedFiles(table)

	for _, part := range table.Parts {
		number, made, err := lastChange(ctx, part)
		if err != nil {
			return deltalog.State{}, err
		}
		state.Version += number
		if made.After(state.Time) {
			state.Time = made
		}
	}

	for _, snapshot := range table.Point.Parts {
		hasTable := slices.ContainsFunc(table.Parts, func(part snapshots.Part) bool { return part.Root.Name == snapshot.Root.Name })
		if !hasTable {
			state.Version += snapshot.Number
		}
	}
	return state, nil
}

// servedFiles counts and describes the files in data/, where an empty table has the file of no rows.
func servedFiles(table *snapshots.Table) (int, func(ctx context.Context, start, end int) ([]description.File, error)) {
	_, stored, _ := table.Totals()
	if stored > 0 {
		return int(stored), func(ctx context.Context, start, end int) ([]description.File, error) {
			return describe.Files(ctx, table, start, end, describe.Options{})
		}
	}

	return 1, func(context.Context, int, int) ([]description.File, error) {
		id, data, err := emptyFile(table.Columns())
		if err != nil {
			return nil, err
		}
		return []description.File{{Name: id.String(), Size: int64(len(data))}}, nil
	}
}

// lastChange gives the source's own version for a mirror. When that last saw a change depends on the version at which it began.
func lastChange(ctx context.Context, part snapshots.Part) (number int64, made time.Time, err error) {
	if !part.IsMirrored() {
		return part.State.Since, time.UnixMicro(part.State.Micros), nil
	}
	made, err = part.Time(ctx)
	return part.Number, made, err
}

func (p tablePlace) listDeltaLog(ctx context.Context) (vfs.Listing, error) {
	log, err := p.deltaLog(ctx)
	if err != nil {
		return vfs.Listing{}, err
	}

	entries := make([]vfs.Entry, 0, log.Parts()+1)
	for part := range log.Parts() {
		entries = append(entries, vfs.Entry{Name: log.PartName(part)})
	}
	entries = append(entries, vfs.Entry{Name: log.CommitName()})
	return fixedListing(entries), nil
}

var checkpointName = regexp.MustCompile(`^\d{20}\.checkpoint(\.\d{10}\.\d{10})?\.parquet$`)

func (p tablePlace) lookupDeltaFile(ctx context.Context, name string) (vfs.Node, error) {
	log, err := p.deltaLog(ctx)
	if err != nil {
		return nil, err
	}

	version := tableVersion(log.table)
	version.Content += log.CommitName() // a mirror may have one state for several versions
	text := &vfs.Text{Live: p.mayChange(), Version: version, ModTime: log.state.Time, Weight: weightOf(log.table)}

	part := sort.Search(log.Parts()-1, func(part int) bool { return log.PartName(part) >= name })
	switch {
	case name == log.CommitName():
		text.Page = vfs.Constant(log.Commit())
	case name == log.PartName(part):
		text.Page = vfs.OnePage(func(ctx context.Context) ([]byte, error) { return log.Part(ctx, part) })
	case checkpointName.MatchString(name):
		return nil, mistyped("this %s has only version %d; if the path has a link that has moved, such as @head, resolve that first",
			deltalog.Folder, log.state.Version)
	default:
		return nil, errNoEntry
	}
	return text, nil
}
