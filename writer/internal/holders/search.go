package holders

import (
	"context"
	"errors"
	"slices"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// search is the work of reading every file that some families of tables have on record.
type search struct {
	job      *stage.Job
	matcher  *plan.Matcher
	main     *catalog.Catalog
	families map[uint64]bool
	tags     []*catalog.TagRecord

	files   []file
	objects objects
}

type file struct {
	table   string
	objects []string
	hasRows bool
	// keepers are what keeps it from being deleted. gc is one if nothing else is.
	keepers []Holder
}

func (s *search) readLines(ctx context.Context) (err error) {
	s.tags, err = s.main.Tags(ctx)
	if err != nil {
		return err
	}
	lines, err := s.main.LinesOnRecord(ctx)
	if err != nil {
		return err
	}

	for _, line := range lines {
		if err := s.readLine(ctx, line); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) readLine(ctx context.Context, line *catalog.Catalog) error {
	for id := uint64(1); id < line.Head.NextId; id++ {
		latest, err := line.Table(ctx, id, line.Head.Snapshot)
		if err != nil {
			return err
		}
		if latest == nil || !s.families[latest.Family()] {
			continue
		}
		if err := s.readTable(ctx, line, latest); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) readTable(ctx context.Context, line *catalog.Catalog, table *catalog.Table) error {
	entries, err := line.FilesOnRecord(ctx, table.ID)
	if err != nil {
		return err
	}
	if branch := line.BranchRecord(); branch != nil { // the others are the main line's
		entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return e.Begin <= branch.Base })
	}

	const atOnce = 1024 // so that the records of a million files are not all in memory
	s.job.Begin("reading "+table.FullName().String(), int64(len(entries)))
	for page := range slices.Chunk(entries, atOnce) {
		var stored []plan.StoredFile
		err := plan.EachStoredFile(ctx, line, table.ID, page, nil, func(f plan.StoredFile) { stored = append(stored, f) })
		if err != nil {
			return err
		}
		if err := s.readFiles(ctx, line, table, stored); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) readFiles(ctx context.Context, line *catalog.Catalog, table *catalog.Table, stored []plan.StoredFile) error {
	expiry, err := s.main.TableExpiry(ctx, table.ID)
	if err != nil {
		return err
	}

	files := make([]file, len(stored))
	err = s.job.Continue(ctx, len(stored), func(ctx context.Context, i int) (err error) {
		files[i].table = table.FullName().String()
		files[i].keepers = s.keepersOf(line.BranchRecord(), files[i].table, stored[i].Record, expiry)
		files[i].hasRows, err = s.hasRows(ctx, line, table.ID, stored[i])

		isHalfCollected := files[i].keepers[0].Kind == GC && errors.Is(err, catalog.ErrDamaged)
		if isHalfCollected {
			files[i].hasRows = true
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}

	for i, f := range files {
		f.objects = s.objects.add(stored[i].Record, f.hasRows)
		s.files = append(s.files, f)
	}
	return nil
}

func (s *search) hasRows(ctx context.Context, line *catalog.Catalog, table uint64, f plan.StoredFile) (bool, error) {
	definition, err := line.Definition(ctx, table, f.Record.Definition)
	if err != nil {
		return false, err
	}
	return s.matcher.Matches(ctx, stage.Stored(f.Record, f.Stats), definition.Columns)
}

// keepersOf takes the branch that added a file, if one did, and the snapshot before which its table has expired.
func (s *search) keepersOf(addedBy *catalog.BranchRecord, table string, f *catalog.FileRecord, expiry int64) (keepers []Holder) {
	if addedBy.GetEndedMicros() != 0 {
		return []Holder{{Kind: GC, Table: table, Name: addedBy.Name}}
	}
	if addedBy != nil {
		return []Holder{{Kind: Branch, Table: table, Name: addedBy.Name}}
	}
	if f.End == 0 { // until the head lets go, nothing else matters
		return []Holder{{Kind: Head, Table: table}}
	}

	first := min(f.Begin, f.End-1) // a file that is only in the feed is kept with the snapshot before
	isAt := func(snapshot int64) bool { return first <= snapshot && snapshot < f.End }
	for _, branch := range s.main.Head.Branches {
		if isAt(branch.Base) {
			keepers = append(keepers, Holder{Kind: Branch, Table: table, Name: branch.Name})
		}
	}
	for _, tag := range s.tags {
		if isAt(tag.Snapshot) && tag.Snapshot >= expiry {
			keepers = append(keepers, Holder{Kind: Tag, Table: table, Name: tag.Name})
		}
	}
	if f.End > max(s.main.Head.Oldest, expiry) {
		keepers = append(keepers, Holder{Kind: History, Table: table})
	}

	if len(keepers) == 0 {
		return []Holder{{Kind: GC, Table: table}}
	}
	return keepers
}
