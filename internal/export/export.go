// Package export writes one snapshot of a lake as a DuckLake.
package export

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/ducklake"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/snapshots"
)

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
	point    snapshots.Point
	out      *ducklake.Writer
	folder   string
	progress func(step string, done, total int64)

	nextID, nextFile int64
	totalFiles       int64
	changes          []string
}

// Run writes a snapshot of one root to a new catalog file, with its data in a folder beside it. Neither
// has its name until both are complete.
func Run(ctx context.Context, point snapshots.Point, path string, progress func(step string, done, total int64)) (*Result, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	result := &Result{Snapshot: point.Parts[0].Number, Catalog: path, DataPath: path + ".files", Notices: []string{}}
	for _, taken := range []string{path, path + ".wal", result.DataPath} {
		if _, err := os.Lstat(taken); err == nil {
			return nil, fault.Invalid.Errorf("%s exists already; remove it, or export under another name", taken)
		}
	}
	work := path + ".partial-" + strings.ToLower(rand.Text()[:8])
	if err := os.MkdirAll(filepath.Join(work, "data"), 0o777); err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	db := engine.New(engine.Options{Dirs: []string{work}, Memory: 512 << 20})
	defer db.Close()
	err = db.With(ctx, func(s *engine.Session) error {
		e := &exporter{Result: result, point: point, out: ducklake.Create(s, filepath.Join(work, "catalog")), folder: filepath.Join(work, "data"), progress: progress}
		return cmp.Or(e.write(ctx), e.out.Close())
	})
	if err == nil {
		err = syncAll(work)
	}
	if err == nil {
		err = os.Rename(filepath.Join(work, "data"), result.DataPath)
	}
	if err == nil {
		err = errors.Join(os.Rename(filepath.Join(work, "catalog"), path), syncAll(path))
	}
	return result, err
}

// syncAll flushes the file system that holds a path, which is cheaper than a sync of each file.
func syncAll(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Syncfs(int(file.Fd()))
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
	snapshot, err := e.point.Parts[0].Record(ctx)
	if err != nil {
		return err
	}
	schemas, err := e.point.Schemas(ctx)
	if err != nil {
		return err
	}
	err = e.point.Parts[0].Read(ctx, func(c *catalog.Catalog) error {
		tables, err := c.Tables(ctx, snapshot.Number)
		e.totalFiles = 0
		for _, table := range tables {
			e.totalFiles += table.Files
		}
		return err
	})
	if at := slices.IndexFunc(schemas, func(s catalog.Name) bool { return s.GetName() == names.DefaultSchema }); at < 0 {
		schemas = append([]catalog.Name{{Name: &records.Name{Name: names.DefaultSchema}}}, schemas...)
	} else {
		schemas[0], schemas[at] = schemas[at], schemas[0]
	}
	for i := 0; err == nil && i < len(schemas); i++ {
		err = e.schema(ctx, schemas[i].GetName())
	}
	for _, setting := range [][2]string{{"version", ducklake.Version}, {"created_by", "rlfs"}, {"data_path", e.DataPath + "/"}, {"encrypted", "false"}} {
		e.out.Add("metadata", setting[0], setting[1])
	}
	e.out.Add("snapshot", 0, snapshot.Time(), 0, 1, 0)
	e.out.Add("snapshot_changes", 0, `created_schema:"main"`)
	if len(e.changes) > 0 {
		e.out.Add("snapshot", contents, snapshot.Time(), contents, e.nextID, e.nextFile)
		e.out.Add("snapshot_changes", contents, strings.Join(e.changes, ","), orNull(snapshot.Author), orNull(snapshot.Message), fmt.Sprintf(`{"rlfs_snapshot": %d}`, snapshot.Number))
	}
	return err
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
		begin, e.changes = contents, append(e.changes, "created_schema:"+names.Identifier(name))
	}
	e.out.Add("schema", id, unique.String(), begin, nil, name, folderName(name, unique), true)
	members, err := e.point.Names(ctx, name)
	for i := 0; err == nil && i < len(members); i++ {
		full := names.Table{Schema: name, Name: members[i].GetName()}
		if view := members[i].View; view != nil {
			e.view(id, full, view)
		} else if err = e.table(ctx, id, folderName(name, unique), full); err != nil {
			err = fmt.Errorf("table %s: %w", full, err)
		}
	}
	return err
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
