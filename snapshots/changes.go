package snapshots

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ChangedFile is the catalog's ChangedFile, with the reader of its bytes.
type ChangedFile struct {
	catalog.ChangedFile
	Data *TableData
}

// Changes are a table's over a span.
type Changes struct {
	Columns           []*Column
	Inserted, Deleted []ChangedFile
}

// Changes is Feed for a caller that reads files as they are stored. It fails with ErrInvalid
// if one of them has other columns than the table at the span's end.
func (s Span) Changes(ctx context.Context, name TableName) (*Changes, error) {
	feed, err := s.Feed(ctx, name)
	if err != nil {
		return nil, err
	}

	for _, file := range slices.Concat(feed.Inserted, feed.Deleted) {
		if file.Reshaping != nil {
			return nil, fault.Invalid.Errorf("the columns of table %s changed between snapshots %s and %s; a mount's @changes gives the rows in the last of them",
				name, s.From.Label(), s.To.Label())
		}
	}
	return &Changes{Columns: feed.Columns, Inserted: feed.Inserted.stored(), Deleted: feed.Deleted.stored()}, nil
}

func (files FeedFiles) stored() []ChangedFile {
	var stored []ChangedFile
	for _, file := range files {
		stored = append(stored, file.ChangedFile)
	}
	return stored
}
