package mirror_test

import (
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/mirror"
)

func TestMain(m *testing.M) {
	rig.UseFakeAWS()
	m.Run()
}

// world is somebody else's files, and one cache.
type world struct {
	*testing.T
	shelf *rig.Shelf
	duck  *rig.Duck
	cache string
}

func newWorld(t *testing.T, shelf func(rig.T) *rig.Shelf) *world {
	t.Parallel()
	return &world{T: t, shelf: shelf(t), duck: rig.NewDuck(t), cache: rig.TempDir(t)}
}

func (w *world) delta(key string) *rig.HandmadeDelta {
	return rig.NewHandmadeDelta(w.shelf, w.duck, key)
}

// putRows writes a plain Parquet file.
func (w *world) putRows(key string, n int) {
	w.shelf.Put(key, w.duck.ParquetOf(fmt.Sprintf("SELECT %d::BIGINT AS n", n)))
}

// mirrors are the files of the mirrors in the cache.
func (w *world) mirrors() []string { return assert.Must(filepath.Glob(w.cache + "/mirrors/*/*")) }

// reader is one life of a process that shows a source.
type reader struct {
	*world
	fs.FS
	roots *snapshots.Roots
}

func (w *world) open(source string, change ...func(*snapshots.Options)) *reader {
	options := snapshots.Options{
		Sources:      mirror.Sources(""),
		CacheDir:     w.cache,
		CacheSize:    1 << 30,
		MaxStaleness: new(time.Duration(0)),
		Logger:       slog.New(slog.DiscardHandler),
	}
	for _, apply := range change {
		apply(&options)
	}

	roots := assert.Must(snapshots.Open(w.Context(), []string{source}, options))
	w.Cleanup(roots.Close)
	return &reader{world: w, FS: fsnode.FS(roots, fsnode.Options{}), roots: roots}
}

// ownCache keeps a reader from sharing the world's.
func (w *world) ownCache(options *snapshots.Options) { options.CacheDir = rig.TempDir(w) }

func (r *reader) list(folder string) (names []string) {
	r.Helper()
	entries, err := fs.ReadDir(r.FS, folder)
	assert.NoError(r, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (r *reader) link(name string) string {
	return path.Join(path.Dir(name), assert.Must(fs.ReadLink(r.FS, name)))
}

// tryValues returns the sorted values of the Parquet files in a folder.
func (r *reader) tryValues(folder string) (values []int, err error) {
	entries, err := fs.ReadDir(r.FS, folder)
	if err != nil {
		return nil, err
	}
	copies := r.TempDir()
	for _, entry := range entries {
		content, err := fs.ReadFile(r.FS, folder+"/"+entry.Name())
		if err != nil {
			return nil, err
		}
		assert.NoError(r, os.WriteFile(filepath.Join(copies, entry.Name()), content, 0o600))
	}

	for text := range strings.FieldsSeq(r.duck.Text("SELECT n FROM %s ORDER BY n", rig.Parquet(copies+"/*"))) {
		var n int
		assert.Must(fmt.Sscan(text, &n))
		values = append(values, n)
	}
	return values, nil
}

func (r *reader) values(folder string) []int {
	r.Helper()
	values, err := r.tryValues(folder)
	assert.NoError(r, err)
	return values
}

func (r *reader) expect(folder string, want ...int) {
	r.Helper()
	if got := r.values(folder); !slices.Equal(got, want) {
		r.Errorf("%s has %v, want %v", folder, got, want)
	}
}

func (r *reader) fails(folder string, sentinel error, words string) {
	r.Helper()
	assert.FailsAs(r, assert.ErrOf(r.tryValues(folder)), sentinel, words)
}

func (r *reader) status() *snapshots.SourceStatus { return r.roots.All()[0].SourceStatus() }
