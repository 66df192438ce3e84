// Package export writes one snapshot of a lake as a DuckLake.
//
// The catalog must hold up when DuckLake goes on to change the lake, so it follows what DuckDB's
// extension assumes, which is more than the specification says.
package export

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

// Options configure an export.
type Options struct {
	// Memory is DuckDB's budget, in bytes, for reading the files' values.
	Memory   int64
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

// The export has two snapshots, as DuckLake itself would make: 0 with the schema main, and this one with the rest.
const contents = 1

type exporter struct {
	*Result
	Options
	point snapshots.Point
	draft *draft
	out   *ducklake.Writer
	// scanner reads the exported files. It is not the catalog's engine, which a bad file must not take down.
	scanner *engine.Engine

	nextID, nextFile int64
	totalFiles       int64
	changes          []string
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

	e := &exporter{Options: options, point: point, draft: draft}
	e.Result = &Result{Snapshot: point.Parts[0].Number, Catalog: draft.catalog, DataPath: draft.data, Notices: []string{}}
	if err := e.fill(ctx); err != nil {
		return nil, draft.explain(err)
	}
	if err := draft.publish(); err != nil {
		return nil, draft.explain(err)
	}
	return e.Result, nil
}

func (e *exporter) fill(ctx context.Context) error {
	spill, err := os.MkdirTemp(e.draft.work, "scan-")
	if err != nil {
		return err
	}
	// With its statistics, DuckDB would answer from the footers, whose bounds may be loose.
	e.scanner = engine.New(engine.Options{Dirs: []string{spill, e.draft.workData()}, Memory: e.Memory, WithoutOptimizers: []string{"statistics_propagation"}})
	defer e.scanner.Close()

	db := engine.New(engine.Options{Dirs: []string{e.draft.work}, Memory: 512 << 20})
	defer db.Close()

	return db.With(ctx, func(s *engine.Session) error {
		e.out = ducklake.Create(s, e.draft.workCatalog())
		if err := e.write(ctx); err != nil {
			return err
		}
		return e.out.Close()
	})
}

func (e *exporter) notice(format string, args ...any) {
	text := e.draft.finalPaths(fmt.Sprintf(format, args...))
	if !slices.Contains(e.Notices, text) {
		e.Notices = append(e.Notices, text)
	}
}

func (e *exporter) newID() int64 {
	e.nextID++
	return e.nextID - 1
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// folderName is a name itself if that is harmless in a path, and otherwise an id, as in DuckLake.
func folderName(name string, id uuid.UUID) string {
	if plainName.MatchString(name) {
		return name + "/"
	}
	return id.String() + "/"
}

func (e *exporter) write(ctx context.Context) error {
	if err := e.countFiles(ctx); err != nil {
		return err
	}

	schemas, err := e.schemaNames(ctx)
	if err != nil {
		return err
	}
	for _, name := range schemas {
		if err := e.schema(ctx, name); err != nil {
			return err
		}
	}

	_, _, broken, err := e.point.Definitions(ctx)
	if err != nil {
		return err
	}
	for _, view := range broken {
		e.notice("view %s is exported, but may fail in DuckLake: %s", view.Name, view.Reason)
	}

	e.out.Add("metadata", "version", ducklake.Version)
	e.out.Add("metadata", "created_by", "rlfs")
	e.out.Add("metadata", "data_path", e.DataPath+"/")
	e.out.Add("metadata", "encrypted", "false")
	return e.snapshots(ctx)
}

func (e *exporter) countFiles(ctx context.Context) error {
	return e.point.Parts[0].Read(ctx, func(c *catalog.Catalog) error {
		tables, err := c.Tables(ctx, e.Snapshot)
		if err != nil {
			return err
		}

		e.totalFiles = 0
		for _, table := range tables {
			e.totalFiles += table.Files
		}
		return nil
	})
}

// schemaNames starts with main, which every DuckLake has as its schema 0.
func (e *exporter) schemaNames(ctx context.Context) ([]string, error) {
	schemas, err := e.point.Schemas(ctx)
	if err != nil {
		return nil, err
	}

	list := []string{names.DefaultSchema}
	for _, s := range schemas {
		if names.Fold(s.GetName()) != names.DefaultSchema {
			list = append(list, s.GetName())
		}
	}
	return list, nil
}

func (e *exporter) snapshots(ctx context.Context) error {
	snapshot, err := e.point.Parts[0].Record(ctx)
	if err != nil {
		return err
	}

	// Of two snapshots with one time, AT (TIMESTAMP => …) could pick the empty one.
	e.out.Add("snapshot", 0, snapshot.Time().Add(-time.Microsecond), 0, 1, 0)
	e.out.Add("snapshot_changes", 0, `created_schema:"main"`)
	if len(e.changes) == 0 {
		return nil
	}

	origin := fmt.Sprintf(`{"rlfs_snapshot": %d}`, snapshot.Number)
	e.out.Add("snapshot", contents, snapshot.Time(), contents, e.nextID, e.nextFile)
	e.out.Add("snapshot_changes", contents, strings.Join(e.changes, ","), orNull(snapshot.Author), orNull(snapshot.Message), origin)
	return nil
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (e *exporter) schema(ctx context.Context, name string) error {
	id, unique, begin := e.newID(), uuid.New(), 0
	if id > 0 {
		begin = contents
		e.changes = append(e.changes, "created_schema:"+names.Identifier(name))
	}
	folder := folderName(name, unique)
	e.out.Add("schema", id, unique.String(), begin, nil, name, folder, true)

	members, err := e.point.Names(ctx, name)
	if err != nil {
		return err
	}
	for _, member := range members {
		full := names.Table{Schema: name, Name: member.GetName()}
		if member.View != nil {
			e.view(id, full, member.View)
			continue
		}
		if err := e.table(ctx, id, folder, full); err != nil {
			return fmt.Errorf("table %s: %w", full, err)
		}
	}
	return nil
}

func (e *exporter) view(schema int64, name names.Table, view *records.View) {
	id, aliases := e.newID(), make([]string, len(view.ColumnNames))
	for i, alias := range view.ColumnNames {
		aliases[i] = names.Identifier(alias)
	}

	e.out.Add("view", id, uuid.NewString(), contents, nil, schema, name.Name, "duckdb", view.Query, strings.Join(aliases, ","))
	e.comment(id, view.Comment)
	e.changes = append(e.changes, "created_view:"+name.SQL())
}

func (e *exporter) comment(id int64, text string) {
	if text != "" {
		e.out.Add("tag", id, contents, nil, "comment", text)
	}
}
