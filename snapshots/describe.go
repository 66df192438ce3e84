package snapshots

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/catalog"
)

// Commit is a snapshot as @log.jsonl, history.jsonl, @info.json and rlfs log show it. Fields are only ever added.
type Commit struct {
	// Root is set in a union.
	Root     string   `json:"root,omitempty"`
	Snapshot int64    `json:"snapshot"`
	Time     string   `json:"time"`
	Author   string   `json:"author"`
	Message  string   `json:"message"`
	Changes  []Change `json:"changes"`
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
}

// FormatTime writes a commit's time in full, so that @time takes it back to the same snapshot.
func FormatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// Describe shows a snapshot, with only its changes to one table unless that id is zero.
func Describe(s catalog.Snapshot, table uint64) Commit {
	commit := Commit{Snapshot: s.Number, Time: FormatTime(s.Time()), Author: s.Author, Message: s.Message, Changes: []Change{}}
	for _, c := range s.Changes {
		if table == 0 || c.TableId == table {
			commit.Changes = append(commit.Changes, Change{c.Schema, c.Name, c.Operations, c.RowsInserted, c.RowsDeleted, c.FilesAdded, c.FilesRemoved})
		}
	}
	return commit
}

type keptKey struct {
	snapshot Snapshot
	version  string
}

// KeptUpTo returns the numbers of the snapshots that are kept, up to this one. Callers that give the
// same version get the same answer, while it is remembered.
func (s Snapshot) KeptUpTo(ctx context.Context, version string) ([]int64, error) {
	return remember(ctx, s.Root.roots, keptKey{s, version}, func() (numbers []int64, _ int64, err error) {
		err = s.Root.Read(ctx, func(c *catalog.Catalog) error {
			numbers, err = c.Kept(ctx, s.Number)
			return err
		})
		return numbers, 8 * int64(cap(numbers)), err
	})
}
