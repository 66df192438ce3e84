package snapshots

import (
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rlfs/rlfs/catalog"
)

// Commit is a snapshot as @log.jsonl, history.jsonl, @info.json and rlfs log show it. Fields are only ever added.
type Commit struct {
	// Root is set in a union.
	Root     string `json:"root,omitempty"`
	Snapshot int64  `json:"snapshot"`
	// Version is set for a source, if it has a name of its own for the commit.
	Version string   `json:"version,omitempty"`
	Time    string   `json:"time"`
	Author  string   `json:"author"`
	Message string   `json:"message"`
	Changes []Change `json:"changes"`
	// Published is set if the commit brought in a branch.
	Published string `json:"published,omitempty"`
}

// Change is what a commit did to one table, view or schema.
type Change struct {
	Schema       string   `json:"schema"`
	Name         string   `json:"name"`
	Operations   []string `json:"operations"`
	RowsInserted int64    `json:"rows_inserted"`
	RowsDeleted  int64    `json:"rows_deleted"`
	FilesAdded   int64    `json:"files_added"`
	FilesRemoved int64    `json:"files_removed"`
	// Read is set if a query or a clone took rows from the lake.
	Read *Reading `json:"read,omitempty"`
}

// Reading is the tables that a change read, all at one snapshot.
type Reading struct {
	Snapshot int64    `json:"snapshot"`
	Tables   []string `json:"tables"`
}

// RowCounts is for people, as in " +1,200 -3". It is empty if no row was inserted or deleted.
func (c Change) RowCounts() (text string) {
	if c.RowsInserted > 0 {
		text += " +" + humanize.Comma(c.RowsInserted)
	}
	if c.RowsDeleted > 0 {
		text += " -" + humanize.Comma(c.RowsDeleted)
	}
	return text
}

// ChangeSource is a change as the catalog stores it, which is a *catalog.Change, or as the writer answers with it,
// which is an *api.TableChange. The stored form, the socket and this JSON each grow on their own, so they are three types.
type ChangeSource interface {
	GetSchema() string
	GetName() string
	GetOperations() []string
	GetRowsInserted() int64
	GetRowsDeleted() int64
	GetFilesAdded() int64
	GetFilesRemoved() int64
}

// ChangeOf shows a change.
func ChangeOf(source ChangeSource) Change {
	return Change{
		Schema:       source.GetSchema(),
		Name:         source.GetName(),
		Operations:   source.GetOperations(),
		RowsInserted: source.GetRowsInserted(),
		RowsDeleted:  source.GetRowsDeleted(),
		FilesAdded:   source.GetFilesAdded(),
		FilesRemoved: source.GetFilesRemoved(),
	}
}

// ReadingOf is nil without a snapshot.
func ReadingOf(snapshot *int64, tables []string) *Reading {
	if snapshot == nil {
		return nil
	}
	return &Reading{Snapshot: *snapshot, Tables: tables}
}

// FormatTime writes a commit's time in full, so that @time takes it back to the same snapshot.
func FormatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// Describe shows a snapshot, with only its changes to one table unless that id is zero.
func Describe(s catalog.Snapshot, table uint64) Commit {
	commit := Commit{Snapshot: s.Number, Version: s.Label, Time: FormatTime(s.Time()), Author: s.Author, Message: s.Message, Changes: []Change{}}
	commit.Published = s.Published
	for _, c := range s.Changes {
		if table == 0 || c.TableId == table {
			change := ChangeOf(c)
			change.Read = ReadingOf(c.ReadSnapshot, c.ReadTables)
			commit.Changes = append(commit.Changes, change)
		}
	}
	return commit
}
