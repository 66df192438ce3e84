package snapshots

import (
	"context"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/snapshots/internal/save"
)

// FooterSegment is a range of a file, or new bytes. It is plumbing.
type FooterSegment = footer.Segment

// Save copies a file to a new local one.
func (d *TableData) Save(ctx context.Context, number uint64, path string) error {
	file, err := d.file(ctx, number)
	if err != nil {
		return err
	}
	if err := save.Whole(ctx, file.File, path); err != nil {
		return d.explain(ctx, number, err)
	}
	return nil
}

// Footer reads a file's footer. Its columns have no ids yet. It is plumbing.
func (d *TableData) Footer(ctx context.Context, number uint64) (*Footer, error) {
	file, err := d.file(ctx, number)
	if err != nil {
		return nil, d.explain(ctx, number, err)
	}
	parsed, err := save.Footer(ctx, file.File)
	if err != nil {
		return nil, d.explain(ctx, number, err)
	}
	return parsed, nil
}

// SaveEdited copies a file of the part to a new local one, with an edit of its footer, and returns the
// new footer. If the edit leaves no row group, it makes no file, and returns nil. It is plumbing.
func (p Part) SaveEdited(ctx context.Context, number uint64, path string, change func(*FooterEdit)) (*Footer, error) {
	data := p.Data()
	file, err := data.file(ctx, number)
	if err != nil {
		return nil, data.explain(ctx, number, err)
	}
	made, err := save.Edited(ctx, file.File, p.Definition.Columns, path, change)
	if err != nil {
		return nil, data.explain(ctx, number, err)
	}
	return made, nil
}

// SaveSegments makes a new local file out of the segments that an edit of a file's footer gave. So a file can be
// copied a few row groups at a time, with one reading of its footer. It is plumbing.
func (d *TableData) SaveSegments(ctx context.Context, number uint64, segments []FooterSegment, path string) error {
	file, err := d.file(ctx, number)
	if err != nil {
		return d.explain(ctx, number, err)
	}
	if err := save.Segments(ctx, file.File, segments, path); err != nil {
		return d.explain(ctx, number, err)
	}
	return nil
}

// SaveSome copies the columns at some positions, of the row groups whose stats allow a condition, and returns
// how many rows that is. It is plumbing.
func (p Part) SaveSome(ctx context.Context, file catalog.Entry, columns map[int]bool, condition *Condition, path string) (int64, error) {
	made, err := p.SaveEdited(ctx, file.Number, path, save.Only(columns, condition))
	if err != nil || made == nil {
		return 0, err
	}
	return made.Rows, nil
}
