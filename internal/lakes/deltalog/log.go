// Package deltalog renders the description of a table as the files of a _delta_log, which makes its folder a Delta table.
//
// A log has one version, as if all earlier ones had been cleaned up: a checkpoint, and the commit file that must lie beside it.
// A single commit 0 would be simpler, but @head is a link that moves, and not every reader resolves it. Such a reader lists the
// log, opens its files later and more than once, and keeps what it read by path and version. So each state of a table has a
// higher version than the last, and so other file names: a reader that is overtaken gets an error, and never two states mixed.
// A log can start above version 0 only with a checkpoint.
package deltalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Folder is the log's name in its table's folder.
const Folder = "_delta_log"

// State is what a log must know of a table beside its description.
type State struct {
	// Version must be higher for each later state of the table.
	Version int64
	Time    time.Time
	// Files counts the table's, and Describe returns those from one position up to another, the same each time.
	Files    int
	Describe func(ctx context.Context, start, end int) ([]description.File, error)
	// DataFolder holds the files. It is relative to the table's folder, and like their names needs no escaping.
	DataFolder string
}

// Log is the log of one state of a table. It holds none of the table's files, and is safe for concurrent use.
type Log struct {
	table *description.Table
	state State
	// schemaString is the columns, as Delta spells them.
	schemaString string
	leaves       []schema.Path
}

// New makes a table's log. It does not look at the table's Files. It fails if Delta has no type for one of the columns.
func New(table *description.Table, state State) (*Log, error) {
	leaves := schema.Leaves(table.Columns...)
	if err := checkTypes(table.Name, leaves); err != nil {
		return nil, err
	}
	spelled, err := schemaString(table.Columns)
	if err != nil {
		return nil, err
	}
	return &Log{table: table, state: state, schemaString: spelled, leaves: leaves}, nil
}

// statsAPart keeps a part of the checkpoint to about two megabytes before compression, however many columns there are.
const statsAPart = 20_000

func (l *Log) filesAPart() int {
	const pathWeight = 4 // a file's path and size cost about as much as the stats of this many columns
	return max(statsAPart/(len(l.leaves)+pathWeight), 1)
}

// Parts is how many files the checkpoint has. They count from zero.
func (l *Log) Parts() int {
	return max((l.state.Files+l.filesAPart()-1)/l.filesAPart(), 1)
}

// filesOf returns the files that a part has.
//
// The protocol has writers spread files over parts by a hash of the path, so that two who race write the same. No reader relies
// on that, and here it would make each part cost a pass over the whole table.
func (l *Log) filesOf(ctx context.Context, part int) ([]description.File, error) {
	start := part * l.filesAPart()
	return l.state.Describe(ctx, start, min(start+l.filesAPart(), l.state.Files))
}

// sample returns the table's first and last files. Each part needs them, so they are few beside its own.
func (l *Log) sample(ctx context.Context) ([]description.File, error) {
	count := max(l.filesAPart()/16, 1)
	first, err := l.state.Describe(ctx, 0, count)
	if err != nil {
		return nil, err
	}
	last, err := l.state.Describe(ctx, l.state.Files-count, l.state.Files)
	if err != nil {
		return nil, err
	}
	return slices.Concat(first, last), nil
}

// PartName is the name of a part of the checkpoint. The names sort as the parts do, and before CommitName.
func (l *Log) PartName(part int) string {
	if l.Parts() == 1 {
		return fmt.Sprintf("%020d.checkpoint.parquet", l.state.Version)
	}
	return fmt.Sprintf("%020d.checkpoint.%010d.%010d.parquet", l.state.Version, part+1, l.Parts())
}

// CommitName is the name of the commit file.
func (l *Log) CommitName() string { return fmt.Sprintf("%020d.json", l.state.Version) }

// commitFormat is the commit file, given its time.
//
// A reader of this version takes the table from the checkpoint, and from here only the commitInfo. But one that has the version
// before, such as a stream through @head, would apply this file instead, find no change, and stay behind without a word. What
// changed cannot be told, since that snapshot may have expired. So such a reader is stopped by a feature that it does not know.
const commitFormat = `{"commitInfo":{"timestamp":%d,"operation":"SNAPSHOT","operationParameters":{},"engineInfo":"rlfs"}}
{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["rlfsLoadTheTableAgain"],"writerFeatures":["rlfsLoadTheTableAgain"]}}
`

// Commit renders the commit file.
func (l *Log) Commit() []byte { return fmt.Appendf(nil, commitFormat, l.state.Time.UnixMilli()) }
