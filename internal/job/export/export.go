// Package export writes one snapshot of a lake as a DuckLake. It copies the files and measures their values, and
// internal/lakes/ducklake/render makes the catalog from the snapshot's description.
package export

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/describe"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/snapshots"
)

// Options configure an export.
type Options struct {
	// Memory is DuckDB's budget, in bytes, for reading the files' values.
	Memory int64
	// Progress, if set, is told how many files are done.
	Progress func(step string, done, total int64)
}

// Result is what an export wrote.
type Result struct {
	Snapshot int64    `json:"snapshot"`
	Catalog  string   `json:"catalog"`
	DataPath string   `json:"data_path"`
	Tables   int      `json:"tables"`
	Files    int64    `json:"files"`
	Bytes    int64    `json:"bytes"`
	Notices  []string `json:"notices"`
}

// catalogMemory is DuckDB's budget for writing the catalog.
const catalogMemory = 512 << 20

type exporter struct {
	options Options
	point   snapshots.Point
	draft   *draft
	// scanner reads the exported files. It is not the catalog's engine, which a bad file must not take down.
	scanner *engine.Engine

	totalFiles int64
	result     *Result
}

// Run writes a snapshot of one root to a new catalog file, with its data in a folder beside it. Neither
// has its name until both are complete.
func Run(ctx context.Context, point snapshots.Point, path string, options Options) (*Result, error) {
	if err := engine.Available(); err != nil {
		return nil, err
	}
	draft, err := newDraft(path)
	if err != nil {
		return nil, err
	}
	defer draft.discard()

	result := &Result{Snapshot: point.Parts[0].Number, Catalog: draft.catalog, DataPath: draft.data, Notices: []string{}}
	e := &exporter{options: options, point: point, draft: draft, result: result}
	if err := e.fill(ctx); err != nil {
		return nil, draft.explain(err)
	}
	if err := e.noticeBrokenViews(ctx); err != nil {
		return nil, err
	}
	if err := draft.publish(); err != nil {
		return nil, draft.explain(err)
	}
	return result, nil
}

// fill writes the data and the catalog into the draft.
func (e *exporter) fill(ctx context.Context) error {
	// The stats are measured a few files at a time, so a large table's are never all in memory.
	snapshot, err := describe.Snapshot(ctx, e.point, describe.Options{WithoutStats: true})
	if err != nil {
		return err
	}
	e.totalFiles = countFiles(snapshot)

	spill, err := os.MkdirTemp(e.draft.work, "scan-")
	if err != nil {
		return err
	}
	e.scanner = engine.New(engine.Options{
		Dirs:   []string{spill, e.draft.workData()},
		Memory: e.options.Memory,
		// With its statistics, DuckDB would answer from the footers, whose bounds may be loose.
		WithoutOptimizers: []string{"statistics_propagation"},
	})
	defer e.scanner.Close()

	db := engine.New(engine.Options{Dirs: []string{e.draft.work}, Memory: catalogMemory})
	defer db.Close()

	return db.With(ctx, func(s *engine.Session) error {
		return render.Catalog(s, e.draft.workCatalog(), snapshot, render.Options{
			DataPath:  e.draft.data,
			ExtraInfo: fmt.Sprintf(`{"rlfs_snapshot": %d}`, e.result.Snapshot),
			Notice:    e.notice,
			Place: func(placement render.Placement, add func(description.File) error) error {
				return e.copyTable(ctx, placement, add)
			},
		})
	})
}

func countFiles(snapshot *description.Snapshot) int64 {
	var files int64
	for _, s := range snapshot.Schemas {
		for _, member := range s.Members {
			if member.Table != nil {
				files += int64(len(member.Table.Files))
			}
		}
	}
	return files
}

func (e *exporter) noticeBrokenViews(ctx context.Context) error {
	_, _, broken, err := e.point.Definitions(ctx)
	if err != nil {
		return err
	}
	for _, view := range broken {
		e.notice(fmt.Sprintf("view %s is exported, but may fail in DuckLake: %s", view.Name, view.Reason))
	}
	return nil
}

func (e *exporter) notice(text string) {
	text = e.draft.finalPaths(text)
	if !slices.Contains(e.result.Notices, text) {
		e.result.Notices = append(e.result.Notices, text)
	}
}

func (e *exporter) reportProgress() {
	if e.options.Progress != nil {
		e.options.Progress("exporting", e.result.Files, e.totalFiles)
	}
}
