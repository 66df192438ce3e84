package importer

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// scripted is a source whose history a test writes down. It has one schema, main.
type scripted struct {
	t      *testing.T
	duck   *rig.Duck
	dir    string
	mark   string
	newest int64
	names  map[int64][]lakes.TableName
	// columns has each table's columns from a version on. Nil stands for some that cannot be shown.
	columns map[int64]map[int64][]*schema.Column
	pieces  []*lakes.Piece
	files   int
	// compactions are the versions that say that they keep the rows.
	compactions []int64
}

func newScripted(t *testing.T, newest int64) *scripted {
	return &scripted{
		t:       t,
		duck:    rig.NewDuck(t),
		dir:     rig.TempDir(t),
		mark:    "one",
		newest:  newest,
		names:   map[int64][]lakes.TableName{},
		columns: map[int64]map[int64][]*schema.Column{},
	}
}

func from(begin int64) lakes.Life        { return lakes.Life{Begin: begin, End: lakes.Open} }
func during(begin, end int64) lakes.Life { return lakes.Life{Begin: begin, End: end} }

// numbered gives columns the ids 1, 2 and so on.
func numbered(columns string) []*schema.Column {
	return schema.NewDefinition(assert.Must(ddl.ParseColumns(columns))).Columns
}

func (s *scripted) name(table int64, life lakes.Life, name string) {
	s.names[table] = append(s.names[table], lakes.TableName{Life: life, Name: names.Table{Schema: "main", Name: name}})
}

func (s *scripted) define(table, version int64, columns []*schema.Column) {
	if s.columns[table] == nil {
		s.columns[table] = map[int64][]*schema.Column{}
	}
	s.columns[table][version] = columns
}

// file writes a query's rows. Its columns are bound by the names that they have in numbered(columns).
func (s *scripted) file(columns, query string) *lakes.File {
	s.files++
	path := s.duck.Save(filepath.Join(s.dir, fmt.Sprint(s.files, ".parquet")), query)
	file := &lakes.File{Location: assert.Must(store.Parse(path)), Size: assert.Must(os.Stat(path)).Size()}
	assert.Must(fmt.Sscan(s.duck.Text("SELECT count(*) FROM %s", rig.Parquet(path)), &file.Rows))
	file.Interpret = func(*footer.Footer, *schema.Definition) (lakes.Reading, error) {
		return lakes.Reading{Mappings: lakes.MapByName(numbered(columns))}, nil
	}
	return file
}

func (s *scripted) piece(table int64, life lakes.Life, file *lakes.File, deletes lakes.Deletes) {
	s.pieces = append(s.pieces, &lakes.Piece{
		Life:      life,
		Table:     table,
		Signature: fmt.Sprint(file.Location, deletes.Positions, len(deletes.Keys)),
		File:      file,
		Deleted:   func(context.Context, lakes.Files) (lakes.Deletes, error) { return deletes, nil },
	})
}

func (s *scripted) Outline() *lakes.Outline {
	outline := &lakes.Outline{
		Kind:    "script",
		Data:    assert.Must(store.Parse(s.dir)),
		Marks:   []lakes.Mark{{Life: from(0), Text: s.mark}},
		Schemas: []lakes.Schema{{Life: from(0), Name: "main"}},
		Tables:  map[int64]*lakes.Table{},

		ColumnsMayReturn: true,
	}
	for id := range s.newest + 1 {
		outline.Versions = append(outline.Versions, lakes.Version{ID: id, Micros: 1000 + id, KeepsRows: slices.Contains(s.compactions, id)})
	}
	for id, all := range s.names {
		outline.Tables[id] = &lakes.Table{Names: all}
		outline.Tables[id].Redefinitions = slices.Sorted(maps.Keys(s.columns[id]))
	}
	return outline
}

func (s *scripted) Define(table, version int64, _ lakes.Notice) (*schema.Definition, error) {
	for ; ; version-- {
		columns, changed := s.columns[table][version]
		if changed && columns == nil {
			return nil, fault.Invalid.Errorf("its columns are odd")
		}
		if changed {
			return proto.CloneOf(&schema.Definition{Columns: columns, NextColumnId: 100}), nil
		}
	}
}

func (s *scripted) Pieces(_ context.Context, tables []int64, versions lakes.Versions, _ lakes.Files) (pieces []*lakes.Piece, err error) {
	for _, table := range tables {
		for _, p := range s.pieces {
			if p.Table == table && versions.See(p.Life) {
				pieces = append(pieces, new(*p))
			}
		}
	}
	return pieces, nil
}

func (s *scripted) Close(context.Context) {}

// root is a new root with just enough of a writer for an import.
type root struct {
	t    *testing.T
	duck *rig.Duck
	log  *lsm.Writer
	shop *stage.Workshop
}

func newRoot(t *testing.T, duck *rig.Duck) *root {
	ctx := t.Context()
	places := assert.Must(store.OpenPlaces(ctx, assert.Must(store.Parse(rig.TempDir(t))), 0, nil))
	t.Cleanup(func() { places.Close() })
	rig.Check(t, lsm.Create(ctx, places.Root))

	cache := assert.Must(blockcache.New(blockcache.Options{Memory: 32 << 20}))
	t.Cleanup(func() { cache.Close() })
	reader := assert.Must(lsm.OpenReader(ctx, places.Root, lsm.NewCaches(cache, 8<<20)))
	r := &root{t: t, duck: duck, log: assert.Must(reader.Acquire(ctx, &records.WriterInfo{}, slog.Default()))}
	t.Cleanup(r.log.Abandon)

	dir := assert.Must(scratch.New(rig.TempDir(t)))
	t.Cleanup(func() { dir.Close() })
	var objects atomic.Int64
	newObject := func(extension string) string { return fmt.Sprint("data/", objects.Add(1), extension) }
	r.shop = stage.NewWorkshop(catalog.NewData(places, cache, r.log.View().Lake(), r.read), dir, 256<<20, newObject)
	t.Cleanup(r.shop.Close)
	return r
}

func (r *root) read(ctx context.Context, work func(*catalog.Catalog) error) error {
	view, release := r.log.Pin()
	defer release()
	return work(assert.Must(catalog.Open(ctx, view)))
}

func (r *root) commit(ctx context.Context, change func(context.Context, *catalog.Txn) error) error {
	batch, release := r.log.Begin()
	defer release()
	txn := assert.Must(catalog.Begin(ctx, batch))
	if err := change(ctx, txn); err != nil {
		return err
	}
	rig.Check(r.t, txn.Finish())
	return r.log.Commit(batch)
}

func (r *root) writer(job *stage.Job) Writer {
	allow := func(ctx context.Context, prefix store.Location, _ bool) error {
		return r.shop.Data.Places.Allow(ctx, prefix)
	}
	return Writer{Job: job, Read: r.read, Commit: r.commit, Allow: allow}
}

func (r *root) tryImport(source lakes.Source, request *api.ImportRequest) (*api.ImportResponse, error) {
	job := r.shop.NewJob()
	defer job.Close()
	return Run(r.t.Context(), r.writer(job), source, request)
}

func (r *root) mustImport(source lakes.Source, request *api.ImportRequest) *api.ImportResponse {
	r.t.Helper()
	response, err := r.tryImport(source, request)
	rig.Check(r.t, err)
	return response
}

func (r *root) current() *catalog.Catalog {
	return assert.Must(catalog.Open(r.t.Context(), r.log.View()))
}

// expect checks a snapshot, which is written as "table(columns): row row; table(columns): row".
func (r *root) expect(snapshot int64, want string) {
	r.t.Helper()
	var tables []string
	for _, member := range assert.Must(r.current().Members(r.t.Context(), snapshot)) {
		tables = append(tables, r.show(member, snapshot))
	}
	if got := strings.Join(tables, "; "); got != want {
		r.t.Errorf("snapshot %d is\n%s\nwant\n%s", snapshot, got, want)
	}
}

func (r *root) show(member catalog.Member, snapshot int64) string {
	ctx, current := r.t.Context(), r.current()
	state := assert.Must(current.Table(ctx, member.Table, snapshot))
	return member.Name.Name + r.showFiles(state.ID, assert.Must(current.Files(ctx, state)))
}

func (r *root) showFiles(table uint64, entries []catalog.Entry) string {
	ctx, current := r.t.Context(), r.current()
	job := r.shop.NewJob()
	defer job.Close()

	var paths []string
	for _, entry := range entries {
		record := assert.Must(current.File(ctx, table, entry.Number))
		paths = append(paths, rig.Quote(assert.Must(job.Path(ctx, stage.Stored(record, nil)))))
	}
	if len(paths) == 0 {
		return ""
	}

	files := "read_parquet([" + strings.Join(paths, ", ") + "])"
	columns := strings.ReplaceAll(r.duck.Columns(files), "\n", ", ")
	rows := strings.ReplaceAll(r.duck.Text("FROM %s ORDER BY ALL", files), "\n", " ")
	return fmt.Sprintf("(%s): %s", columns, rows)
}

// changes shows the log's lines for a snapshot, with the files added and removed.
func (r *root) changes(snapshot int64) string {
	var lines []string
	for _, c := range assert.Must(r.current().Commits(r.t.Context(), []int64{snapshot}))[0].Changes {
		lines = append(lines, fmt.Sprintf("%s %s +%d -%d", c.Operations[0], c.Name, c.FilesAdded, c.FilesRemoved))
	}
	return strings.Join(lines, "; ")
}
