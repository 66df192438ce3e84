package tree

import (
	"context"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// changedName starts with the snapshot, so that a script can tell the order of changes.
func changedName(snapshot int64, id catalog.FileID) string {
	return strconv.FormatInt(snapshot, 10) + "-" + id.String()
}

// parseChangedName undoes changedName. Whatever does not parse is not spelled the same again, so one check does for all.
func parseChangedName(name string) (snapshot int64, id catalog.FileID, ok bool) {
	digits, rest, _ := strings.Cut(name, "-")
	snapshot, _ = strconv.ParseInt(digits, 10, 64)
	id, _ = catalog.ParseFileID(rest)
	return snapshot, id, name == changedName(snapshot, id)
}

// feedSide is a table's inserted/ or deleted/, under @changes.
type feedSide struct {
	spanPlace
	table    names.Table
	inserted bool
}

func (s feedSide) rowsDir() *vfs.Dir {
	dir := s.dir()
	dir.Version = s.filesVersion()
	dir.Open = s.list
	dir.Lookup = s.lookup
	return dir
}

func (s feedSide) load(ctx context.Context) ([]*schema.Column, snapshots.FeedFiles, error) {
	feed, err := s.span.Feed(ctx, s.table)
	if err != nil {
		return nil, nil, err
	}
	if s.inserted {
		return feed.Columns, feed.Inserted, nil
	}
	return feed.Columns, feed.Deleted, nil
}

// last is the snapshot in the name of the file of no rows.
func (s feedSide) last() int64 { return s.span.To.Parts[0].Number }

func (s feedSide) list(ctx context.Context) (vfs.Listing, error) {
	columns, files, err := s.load(ctx)
	if err != nil {
		return vfs.Listing{}, err
	}
	if len(files) == 0 {
		id, _, err := emptyFile(columns)
		if err != nil {
			return vfs.Listing{}, err
		}
		return fixedListing([]vfs.Entry{{Name: changedName(s.last(), id)}}), nil
	}
	version, err := pointVersion(ctx, s.span.To)
	if err != nil {
		return vfs.Listing{}, err
	}

	entries := func(context.Context) (vfs.Entries, error) {
		return vfs.Entries{Len: len(files), At: func(i int) vfs.Entry { return changedEntry(files[i]) }}, nil
	}
	return vfs.Listing{Version: version, Entries: entries}, nil
}

func changedEntry(file snapshots.FeedFile) vfs.Entry {
	entry := vfs.Entry{Name: changedName(file.Snapshot, file.ID)}
	if file.Reshaping == nil { // any other's size has to wait until someone asks for it
		entry.Data = new(dataNode(file.Data, file.Entry))
	}
	return entry
}

func (s feedSide) lookup(ctx context.Context, name string) (vfs.Node, error) {
	snapshot, id, ok := parseChangedName(name)
	if !ok {
		return nil, errNoEntry
	}
	columns, files, err := s.load(ctx)
	if err != nil {
		return nil, err
	}

	if len(files) == 0 && snapshot == s.last() {
		modified, err := s.span.To.Time(ctx)
		if err != nil {
			return nil, err
		}
		return emptyNode(columns, id, modified)
	}

	file, found := files.Find(snapshot, id)
	if !found {
		return nil, errNoEntry
	}
	if file.Reshaping == nil {
		return dataNode(file.Data, file.Entry), nil
	}
	provider := reshapedProvider{reshaper: s.reshaper, stored: storedProvider{TableData: file.Data}, reshaping: *file.Reshaping}
	return vfs.Derived{Provider: provider, Number: file.Number}, nil
}
