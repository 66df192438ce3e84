package tree

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/describe"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/snapshots"
)

// duckLakeMemory is DuckDB's budget for writing a catalog. It is the same in every process, since the file's layout may depend on it.
const duckLakeMemory = 128 << 20

// make writes the catalog, from rlfs's own alone.
func (d duckLakeProvider) make(ctx context.Context) (*duckLakeFile, error) {
	point, err := d.point(ctx)
	if err != nil {
		return nil, err
	}
	outliner := d.outliner(point)
	outline, standIns, err := outliner.Outline(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := d.point(ctx); err != nil { // had it expired meanwhile, its tables would have seemed to be at fault
		return nil, err
	}

	folder, err := scratch.New("")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	described, err := os.Create(folder.Name())
	if err != nil {
		return nil, err
	}
	defer described.Close()
	files, err := outliner.Spool(ctx, outline, described) // so that a slow store keeps no other catalog from its turn
	if err != nil {
		return nil, err
	}

	written, err := d.tree.duckLakes.write(ctx, folder, outline, d.renderOptions(point, files))
	if err != nil {
		return nil, err
	}
	file, err := openSpooled(written)
	if err != nil {
		return nil, err
	}
	return &duckLakeFile{spooled: file, modified: outline.Time, standIns: standIns}, nil
}

func (d duckLakeProvider) outliner(point snapshots.Point) describe.Outliner {
	return describe.Outliner{Point: point, Timeout: d.tree.roots.Options.Timeout, StandIn: d.tree.failingView}
}

// forgetIfMended lets the catalog go if a table that it lacks can be shown by now, as when a missing file is back.
func (d duckLakeProvider) forgetIfMended(ctx context.Context) error {
	file, isMade := d.tree.duckLakes.made.Get(d)
	if !isMade || len(file.standIns) == 0 {
		return nil
	}
	point, err := d.point(ctx)
	if err != nil {
		return err
	}

	canShow := func(name names.Table) bool { return d.outliner(point).CanShow(ctx, name) }
	if slices.ContainsFunc(file.standIns, canShow) {
		d.tree.duckLakes.made.Remove(d)
	}
	return nil
}

func (t *Tree) failingView(name names.Table, cause error) *description.View {
	reason := cause.Error()
	if t.options.Reword != nil {
		reason = t.options.Reword.Replace(reason)
	}
	return render.FailingView(name, strings.ToValidUTF8(reason, "?"))
}

// renderOptions make the snapshot's folder the data path, so that a copy of that folder needs only another DATA_PATH.
func (d duckLakeProvider) renderOptions(point snapshots.Point, files *describe.Spool) render.Options {
	dataPath := d.tree.options.Base.Locate(path.Join(d.lakePath, snapshotsName, d.label))

	return render.Options{DataPath: dataPath, Overlay: &render.Overlay{
		Snapshot:     duckLakeSnapshot(point),
		Identity:     d.version.Content + dataPath,
		SchemaFolder: func(schema string) string { return names.Escape(schema) + "/" },
		TableFolder:  func(table string) string { return path.Join(names.Escape(table), dataName) + "/" },
		EachFile:     files.EachFile,
	}}
}

// duckLakeSnapshot is a point's number. A union has the sum of its roots' numbers, which rises when any does.
func duckLakeSnapshot(point snapshots.Point) (number int64) {
	for _, part := range point.Parts {
		number += part.Number
	}
	return number
}

// write starts an engine for this one catalog, so that a mount holds none of DuckDB's memory afterwards. It returns the file's path.
func (c *duckLakeFiles) write(ctx context.Context, folder *scratch.Dir, outline *description.Snapshot, options render.Options) (string, error) {
	if err := c.turn.Lock(ctx); err != nil {
		return "", err
	}
	defer c.turn.Unlock()
	db := engine.New(engine.Options{Dirs: []string{folder.Path}, Memory: duckLakeMemory})
	defer db.Close()

	written := folder.Name()
	err := db.With(ctx, func(s *engine.Session) error {
		if err := s.Exec("SET threads = 1"); err != nil { // several would lay the blocks out in any order
			return err
		}
		return render.Catalog(s, written, outline, options)
	})
	return written, err
}
