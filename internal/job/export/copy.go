package export

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// filesAtOnce is how many files are copied side by side, and then measured by one query.
const filesAtOnce = 16

// copiedFile is a data file of the export.
type copiedFile struct {
	original description.File
	path     string
	footer   *footer.Footer
	// measurements has one for each leaf column, or nil for a leaf whose values could not be read.
	measurements []*measurement
}

// copyTable copies a table's files, and gives add the description of each copy.
func (e *exporter) copyTable(ctx context.Context, placement render.Placement, add func(description.File) error) error {
	table, err := e.point.Table(ctx, placement.Table.Name)
	if err != nil {
		return err
	}
	part := table.Parts[0]
	part.Definition = &schema.Definition{Columns: placement.Columns} // their ids become the copies' field ids

	folder := filepath.Join(e.draft.workData(), placement.Folder)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}

	m := newMeasurer(e.scanner, placement.Table, e.notice)
	for batch := range slices.Chunk(placement.Table.Files, filesAtOnce) {
		copies, err := copyFiles(ctx, part, batch, folder)
		if err != nil {
			return err
		}
		if err := m.measure(ctx, copies); err != nil {
			return err
		}

		for _, file := range copies {
			if err := add(file.describe(m.leaves)); err != nil {
				return err
			}
			e.result.Files++
			e.result.Bytes += file.footer.FileSize
		}
		e.reportProgress()
	}

	e.result.Tables++
	return nil
}

// copyFiles copies those of some files that have a row group.
func copyFiles(ctx context.Context, part snapshots.Part, files []description.File, folder string) ([]*copiedFile, error) {
	copies := make([]*copiedFile, len(files))
	group, ctx := errgroup.WithContext(ctx)
	for i, file := range files {
		copies[i] = &copiedFile{original: file, path: filepath.Join(folder, file.Name)}
		group.Go(func() error { return copies[i].save(ctx, part) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(copies, func(file *copiedFile) bool { return file.footer == nil }), nil
}

func (f *copiedFile) save(ctx context.Context, part snapshots.Part) error {
	id, ok := catalog.ParseFileID(f.original.Name)
	if !ok {
		return fmt.Errorf("%s is not the name of a data file", f.original.Name)
	}

	made, err := part.SaveEdited(ctx, id.Number, f.path, func(edit *footer.Edit) { edit.FieldIDs = true })
	if err != nil {
		return err
	}
	f.footer = made
	return nil
}

// describe refines the original's description by the copy's footer and its measurements.
func (f *copiedFile) describe(leaves []schema.Path) description.File {
	const trailer = 8 // the footer's length, and the magic

	file := f.original
	file.Rows = f.footer.Rows
	file.Size = f.footer.FileSize
	file.FooterSize = new(f.footer.Size - trailer)

	sizes, entries := f.footer.LeafBytes()
	file.Stats = make([]description.Stats, len(leaves))
	for i, leaf := range leaves {
		if measured := f.measurements[i]; measured != nil {
			file.Stats[i] = measured.stats(leaf.Column(), entries[i])
		}
		file.Stats[i].Size = &sizes[i]
	}
	return file
}
