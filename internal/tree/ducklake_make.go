package tree

import (
	"context"
	"path"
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
	outliner := describe.Outliner{Point: point, Timeout: d.tree.roots.Options.Timeout, StandIn: d.tree.failingView}
	outline, err := outliner.Outline(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := d.point(ctx); err != nil { // had it expired meanwhile, its tables would have seemed to be at fault
		return nil, err
	}

	if err := d.tree.duckLakes.turn.Lock(ctx); err != nil {
		return nil, err
	}
	defer d.tree.duckLakes.turn.Unlock()
	return writeDuckLake(ctx, outline, d.renderOptions(ctx, outliner))
}

func (t *Tree) failingView(name names.Table, cause error) *description.View {
	reason := cause.Error()
	if t.options.Reword != nil {
		reason = t.options.Reword.Replace(reason)
	}
	return render.FailingView(name, strings.ToValidUTF8(reason, "?"))
}

// renderOptions make the snapshot's folder the data path, so that a copy of that folder needs only another DATA_PATH.
func (d duckLakeProvider) renderOptions(ctx context.Context, outliner describe.Outliner) render.Options {
	base := d.tree.options.Base
	dataPath := base.Locate(path.Join(d.lakePath, snapshotsName, d.label))
	// spelled is a relative folder as it stands in what the base gives, which escapes it if that is a URL.
	spelled := func(folder string) string { return strings.TrimPrefix(base.Locate(folder), base.Locate("")) + "/" }

	return render.Options{DataPath: dataPath, Overlay: &render.Overlay{
		Snapshot:     duckLakeSnapshot(outliner.Point),
		Identity:     d.version.Content + dataPath,
		SchemaFolder: func(schema string) string { return spelled(names.Escape(schema)) },
		TableFolder:  func(table string) string { return spelled(path.Join(names.Escape(table), dataName)) },
		EachFile: func(table *description.Table, visit func(description.File) error) error {
			return outliner.EachFile(ctx, table, visit)
		},
	}}
}

// duckLakeSnapshot is a point's number. A union has the sum of its roots' numbers, which rises when any does.
func duckLakeSnapshot(point snapshots.Point) (number int64) {
	for _, part := range point.Parts {
		number += part.Number
	}
	return number
}

// writeDuckLake starts an engine for this one catalog, so that a mount holds none of DuckDB's memory afterwards.
func writeDuckLake(ctx context.Context, outline *description.Snapshot, options render.Options) (*duckLakeFile, error) {
	folder, err := scratch.New("")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	db := engine.New(engine.Options{Dirs: []string{folder.Path}, Memory: duckLakeMemory})
	defer db.Close()

	written := folder.Name()
	err = db.With(ctx, func(s *engine.Session) error {
		if err := s.Exec("SET threads = 1"); err != nil { // several would lay the blocks out in any order
			return err
		}
		return render.Catalog(s, written, outline, options)
	})
	if err != nil {
		return nil, err
	}
	return openDuckLakeFile(written, outline.Time)
}
