package ducklake_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// lake is a rendered DuckLake that a test may edit and then open. It is also the lakes.Files for that.
type lake struct {
	t      *testing.T
	duck   *rig.Duck
	engine *engine.Engine
	// dir is the data path, and holds the catalog.
	dir, catalog string
	notices      []string
}

func newLake(t *testing.T, snapshot *description.Snapshot) *lake {
	l := &lake{t: t, duck: rig.NewDuck(t), dir: rig.TempDir(t)}
	l.engine = engine.New(engine.Options{Dirs: []string{l.dir}, Memory: 256 << 20})
	t.Cleanup(func() { l.engine.Close() })

	l.catalog = filepath.Join(l.dir, "catalog")
	assert.NoError(t, l.engine.With(t.Context(), func(s *engine.Session) error {
		return render.Catalog(s, l.catalog, snapshot, render.Options{DataPath: l.dir})
	}))
	return l
}

// edit runs statements on the catalog.
func (l *lake) edit(statements string) {
	l.t.Helper()
	l.duck.Exec("ATTACH %s AS c; USE c; %s; USE memory; DETACH c", rig.Quote(l.catalog), statements)
}

// addSnapshots adds those from 2 to the newest.
func (l *lake) addSnapshots(newest int) {
	l.edit(fmt.Sprintf("INSERT INTO ducklake_snapshot SELECT n, to_timestamp(2e9 + n), n, 9, 9 FROM range(2, %d) AS r(n)", newest+1))
}

func (l *lake) save(path, query string, options ...string) string {
	return l.duck.Save(filepath.Join(l.dir, path), query, options...)
}

// tryOpen opens every snapshot.
func (l *lake) tryOpen() (lakes.Source, error) {
	f := l.follow(l.catalog, "")
	defer f.Close(l.t.Context())

	state, err := f.Look(l.t.Context())
	if err != nil {
		return nil, err
	}
	return state.Open(l.t.Context(), state.Summary().Versions)
}

func (l *lake) open() lakes.Source {
	l.t.Helper()
	source, err := l.tryOpen()
	assert.NoError(l.t, err)
	l.t.Cleanup(func() { source.Close(l.t.Context()) })
	return source
}

func (l *lake) notice(format string, args ...any) {
	l.notices = append(l.notices, fmt.Sprintf(format, args...))
}

func (l *lake) define(source lakes.Source, table, snapshot int64) *schema.Definition {
	return assert.Must(source.Define(table, snapshot, l.notice))
}

// pieces returns those of every table at every snapshot.
func (l *lake) pieces(source lakes.Source) []*lakes.Piece {
	outline := source.Outline()
	return assert.Must(source.Pieces(l.t.Context(), slices.Sorted(maps.Keys(outline.Tables)), outline.Versions, l))
}

func (l *lake) With(_ context.Context, location store.Location, use func(path string) error) error {
	return use(location.String())
}

func (l *lake) Column(_ context.Context, file *lakes.File, name string) (string, error) {
	query := fmt.Sprintf("SELECT %s AS %s FROM %s", name, footer.SubsetName(0), rig.Parquet(file.Location.String()))
	return l.save(uuid.NewString()+".parquet", query), nil
}

func (l *lake) Each(ctx context.Context, _ string, count int, work func(context.Context, int) error) error {
	for i := range count {
		if err := work(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// follower is a lakes.Lake under test.
type follower struct {
	lakes.Lake
	t      *testing.T
	access *lakestest.Access
}

// follow opens an address with the lake's own engine, which can read its files.
func (l *lake) follow(address, dataPath string) *follower {
	l.t.Helper()
	access := lakestest.NewAccess(l.t)
	access.Engine = l.engine
	access.Notice = l.notice
	access.Scratch = assert.Must(scratch.New(l.dir))

	opened, err := ducklake.New(l.t.Context(), access.Access, address, dataPath)
	assert.NoError(l.t, err)
	l.t.Cleanup(func() {
		opened.Close(l.t.Context())
		assert.NoError(l.t, access.Scratch.Close())
	})
	return &follower{Lake: opened, t: l.t, access: access}
}

func (f *follower) look() lakes.State {
	f.t.Helper()
	state, err := f.Look(f.t.Context())
	assert.NoError(f.t, err)
	return state
}

func (f *follower) lookFails() error { return assert.ErrOf(f.Look(f.t.Context())) }

func (f *follower) newest() int64 { return f.look().Summary().Versions.Newest() }

// open opens some snapshots of a state, or all.
func (f *follower) open(state lakes.State, ids ...int64) lakes.Source {
	f.t.Helper()
	if len(ids) == 0 {
		ids = assert.Must(state.Numbers(f.t.Context(), lakes.EveryTable))
	}
	source, err := state.Open(f.t.Context(), assert.Must(state.Describe(f.t.Context(), ids)))
	assert.NoError(f.t, err)
	f.t.Cleanup(func() { source.Close(f.t.Context()) })
	return source
}

// scratchFiles counts the copies that are kept.
func (f *follower) scratchFiles() int {
	return len(assert.Must(filepath.Glob(f.access.Scratch.Path + "/*")))
}

// describePieces shows those of every table, each with its life.
func (l *lake) describePieces(source lakes.Source) (lines []string) {
	for _, p := range l.pieces(source) {
		lines = append(lines, fmt.Sprintf("%d-%d %s", p.Begin, min(p.End, 99), l.describeRows(source, p)))
	}
	return lines
}
