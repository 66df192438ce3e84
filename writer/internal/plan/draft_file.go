package plan

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// draftFile is a file of a table's draft: one of the base's, or a new one.
type draftFile struct {
	entry  catalog.Entry // zero for a new file
	file   *stage.File
	origin records.Origin
	// isCopy is set for inserted rows that other files of the table have too.
	isCopy bool
}

func (f *draftFile) isStored() bool { return f.entry.Number != 0 }

func (f *draftFile) holdsDeletedRows() bool { return f.origin == records.Origin_ORIGIN_DELETED }

// isOnlyInFeed reports whether the file is only for the change feed, and no part of the table.
func (f *draftFile) isOnlyInFeed() bool { return f.holdsDeletedRows() || f.isCopy }

func (f *draftFile) objects() []*records.ObjectUse { return f.file.Record(f.origin).Objects }

// identity is equal for one file in two attempts at a request.
func (f *draftFile) identity() any {
	if f.isStored() {
		return f.entry.FileID
	}
	return f.file
}

// successorOrigin is the origin of a file that carries on this one's rows.
func (f *draftFile) successorOrigin() records.Origin {
	if f.isStored() {
		return records.Origin_ORIGIN_CARRIED
	}
	return f.origin
}

// listFiles fills t.stored, the first time that it is called.
func (p *Plan) listFiles(ctx context.Context, t *table) error {
	if t.listed || t.base == nil {
		return nil
	}

	entries, err := p.catalog.Files(ctx, t.base)
	if err != nil {
		return err
	}
	t.stored = entries
	t.listed = true
	return nil
}

// draftFiles returns the draft's files whose stats allow a condition, or with nil all of them. It makes
// the plan rest on there being no others.
func (p *Plan) draftFiles(ctx context.Context, t *table, condition *scalar.Condition) (files []*draftFile, err error) {
	if err := p.listFiles(ctx, t); err != nil {
		return nil, err
	}
	t.restsOnAllFiles = true

	if len(t.stored) > 0 {
		files, err = p.storedFiles(ctx, t.base.ID, t.stored, condition)
		if err != nil {
			return nil, err
		}
	}
	for _, f := range t.added {
		if !f.isOnlyInFeed() && condition.MayHold(f.file.Stats, f.file.Rows) {
			files = append(files, f)
		}
	}
	return files, nil
}

// storedFiles reads the records of those entries whose stats allow a condition.
func (p *Plan) storedFiles(ctx context.Context, id uint64, entries []catalog.Entry, condition *scalar.Condition) ([]*draftFile, error) {
	var files []*draftFile
	err := EachStoredFile(ctx, p.catalog, id, entries, condition, func(f StoredFile) {
		files = append(files, &draftFile{entry: f.Entry, file: stage.Stored(f.Record, f.Stats), origin: f.Record.Origin})
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// withLayouts completes stored files that are to be added again as they are.
func (p *Plan) withLayouts(ctx context.Context, id uint64, drafted []*draftFile) (files []*stage.File, err error) {
	for _, f := range drafted {
		if f.isStored() && f.file.Size >= stage.LayoutFrom {
			f.file.Layout, err = p.catalog.Layout(ctx, id, f.entry.Number)
			if err != nil {
				return nil, err
			}
		}
		files = append(files, f.file)
	}
	return files, nil
}

func filesOf(drafted []*draftFile) []*stage.File {
	files := make([]*stage.File, len(drafted))
	for i, f := range drafted {
		files[i] = f.file
	}
	return files
}

func numbersOf(entries []catalog.Entry) map[uint64]bool {
	numbers := make(map[uint64]bool, len(entries))
	for _, e := range entries {
		numbers[e.Number] = true
	}
	return numbers
}
