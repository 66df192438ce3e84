package tree

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/iofs"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// These tests mount nothing. They read the tree through its io/fs front.

// newLake commits each mutation on its own, so that the Nth is snapshot N.
func newLake(t *testing.T, mutations ...string) *testlake.Lake {
	lake := testlake.New(t)
	for _, mutation := range mutations {
		lake.Apply(mutation)
	}
	return lake
}

// shop is the lake that most tests read. Its head is 6, and its tag v1 is at 2.
func shop(t *testing.T) *testlake.Lake {
	return newLake(t,
		`{"create": {"table": "orders", "columns": "id INT NOT NULL, city VARCHAR DEFAULT 'none'", "partition_by": "city"}}`,
		rig.AppendText("orders", "id,city\n1,Lima\n2,Lima\n"),
		rig.AppendText("orders", "id,city\n3,Osaka\n"),
		`{"delete": {"table": "orders", "where": "id = 1"}}`,
		`{"create": {"table": "odd.\"a/b\"", "columns": "x INT"}}`,
		`{"view": {"name": "cities", "query": "SELECT city FROM orders"}}`,
		`{"tag": {"name": "v1", "snapshot": 2}}`,
	)
}

// expireAndCollect keeps only the head and what is tagged, and deletes the rest at once.
func expireAndCollect(lake *testlake.Lake) {
	lake.Apply(`{"expire": {"keep_last": 1}}`)
	assert.Must(lake.Collect(ctx, &api.CollectRequest{Grace: durationpb.New(0)}))
}

var (
	ctx   = context.Background()
	quiet = slog.New(slog.DiscardHandler)
)

// reader reads a tree, and ends its test at any error.
type reader struct {
	*iofs.FS
	t    *testing.T
	tree *Tree
	duck func() *rig.Duck
}

func newReader(t *testing.T, roots *snapshots.Roots, options Options) reader {
	tree := New(roots, options)
	t.Cleanup(tree.Close)
	duck := sync.OnceValue(func() *rig.Duck { return rig.NewDuck(t) })
	return reader{FS: iofs.New(tree.Nodes), t: t, tree: tree, duck: duck}
}

func openRoots(t *testing.T, specs ...string) *snapshots.Roots {
	return testlake.Open(t, snapshots.Options{Logger: quiet}, specs...)
}

func read(t *testing.T, lake *testlake.Lake) reader {
	return newReader(t, openRoots(t, lake.Root), Options{})
}

func (r reader) names(dir string) []string {
	r.t.Helper()
	entries, err := r.ReadDir(dir)
	rig.Check(r.t, err)

	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// list returns the names in a directory, on one line.
func (r reader) list(dir string) string {
	r.t.Helper()
	return masked(strings.Join(r.names(dir), " "))
}

func (r reader) text(name string) string {
	r.t.Helper()
	data, err := fs.ReadFile(r, name)
	rig.Check(r.t, err)
	return string(data)
}

// fields returns some fields of each JSON value in a file, with a semicolon between the values.
func (r reader) fields(name string, keys ...string) string {
	r.t.Helper()
	var lines []string
	decoder := json.NewDecoder(strings.NewReader(r.text(name)))
	for decoder.More() {
		var value map[string]any
		rig.Check(r.t, decoder.Decode(&value))
		var fields []string
		for _, key := range keys {
			fields = append(fields, fmt.Sprint(value[key]))
		}
		lines = append(lines, strings.Join(fields, " "))
	}
	return strings.Join(lines, "; ")
}

// rows returns the rows of a folder's Parquet files in order, as DuckDB reads them.
func (r reader) rows(dir string) string {
	r.t.Helper()
	copies := r.t.TempDir()
	for _, name := range r.names(dir) {
		rig.Check(r.t, os.WriteFile(path.Join(copies, name), []byte(r.text(path.Join(dir, name))), 0o600))
	}
	rows := r.duck().Text("FROM %s ORDER BY ALL", rig.Parquet(copies+"/*"))
	return strings.ReplaceAll(rows, "\n", " ")
}

// exists is false only for a path that is known not to exist.
func (r reader) exists(name string) bool {
	r.t.Helper()
	_, err := r.tree.Nodes.Resolve(ctx, name)
	if err != nil && r.tree.Nodes.Classify(err) == vfs.Missing {
		return false
	}
	rig.Check(r.t, err)
	return true
}

// walk has a line for each listed path under a directory. It reads every file, and checks its size.
func (r reader) walk(top string) string {
	r.t.Helper()
	var lines strings.Builder
	err := fs.WalkDir(r, top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name != top {
			lines.WriteString(strings.TrimPrefix(name, top+"/") + r.mark(name, entry) + "\n")
		}
		return nil
	})
	rig.Check(r.t, err)
	return masked(lines.String())
}

// mark is what follows an entry's name in a walk.
func (r reader) mark(name string, entry fs.DirEntry) string {
	r.t.Helper()
	switch entry.Type() {
	case fs.ModeDir:
		return "/"
	case fs.ModeSymlink:
		return " -> " + assert.Must(r.ReadLink(name))
	default:
		assert.Equal(r.t, "the size of "+name, assert.Must(entry.Info()).Size(), int64(len(r.text(name))))
		return ""
	}
}

var (
	emptyFileName = regexp.MustCompile(`\b0+-\w+\.parquet`)
	fileName      = regexp.MustCompile(`\b\w+-\w+\.parquet`)
)

// masked hides the names of data files, which are random.
func masked(text string) string {
	text = emptyFileName.ReplaceAllString(text, "EMPTY")
	return fileName.ReplaceAllString(text, "FILE")
}
