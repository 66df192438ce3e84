package stage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// fixture is a job whose store is a folder, with a DuckDB of its own to make inputs and to read results.
type fixture struct {
	*testing.T
	job  *Job
	duck *rig.Duck
	root string
}

func newFixture(t *testing.T) *fixture { return newFixtureWithMemory(t, 512<<20) }

func newFixtureWithMemory(t *testing.T, memory int64) *fixture {
	root := t.TempDir()
	location, err := store.Parse(root)
	rig.Check(t, err)
	places, err := store.OpenPlaces(t.Context(), location, 0, nil)
	rig.Check(t, err)
	t.Cleanup(func() { places.Close() })

	cache, err := blockcache.New(blockcache.Options{Memory: 64 << 20})
	rig.Check(t, err)
	t.Cleanup(func() { cache.Close() })
	dir, err := scratch.New(t.TempDir())
	rig.Check(t, err)
	t.Cleanup(func() { dir.Close() })

	// There is no catalog, so only the job knows the checksums of what it has stored.
	var objects atomic.Int64
	shop := NewWorkshop(catalog.Data{Places: places, Cache: cache}, dir, memory, func(extension string) string {
		return fmt.Sprint("data/", objects.Add(1), extension)
	})
	t.Cleanup(shop.Close)
	job := shop.NewJob()
	t.Cleanup(job.Close)
	return &fixture{T: t, job: job, duck: rig.NewDuck(t), root: root}
}

// table defines one whose columns are numbered from 1, with any partition keys.
func (x *fixture) table(columns string, keys ...string) *schema.Definition {
	x.Helper()
	parsed, err := ddl.ParseColumns(columns)
	rig.Check(x, err)
	definition := schema.NewDefinition(parsed)
	definition.PartitionBy, err = ddl.ParsePartitions(definition.Columns, strings.Join(keys, ", "))
	rig.Check(x, err)
	return definition
}

// parquet is an upload of a query's rows, with COPY's options.
func (x *fixture) parquet(query string, options ...string) Input {
	x.Helper()
	data, err := os.ReadFile(x.duck.Save(filepath.Join(x.TempDir(), "in.parquet"), query, options...))
	rig.Check(x, err)
	return x.upload("in.parquet", string(data))
}

// upload is an input with a name and some content, in the job's folder.
func (x *fixture) upload(name, content string) Input {
	x.Helper()
	file, err := x.job.FromBytes([]byte(content))
	rig.Check(x, err)
	return Input{Name: name, File: file}
}

func (x *fixture) ingest(in Input, definition *schema.Definition) []*File {
	x.Helper()
	intake, err := x.job.Take(x.Context(), in, definition)
	rig.Check(x, err)
	return intake.Files
}

// stored is a query's rows as one stored file of a table, in row groups of 2,048.
func (x *fixture) stored(query string, definition *schema.Definition) *File {
	x.Helper()
	file := x.only(x.ingest(x.parquet(query, "ROW_GROUP_SIZE 2048"), definition))
	rig.Check(x, x.job.Store(x.Context(), []*File{file}))
	return file
}

func (x *fixture) only(files []*File) *File {
	x.Helper()
	if len(files) != 1 {
		x.Fatalf("got %d files, want one", len(files))
	}
	return files[0]
}

func (x *fixture) bytesOf(f *File) []byte {
	x.Helper()
	path, err := x.job.Path(x.Context(), f)
	rig.Check(x, err)
	data, err := os.ReadFile(path)
	rig.Check(x, err)
	return data
}

// source is SQL for files' rows, in order.
func (x *fixture) source(files ...*File) string {
	x.Helper()
	paths, err := x.job.Paths(x.Context(), files)
	rig.Check(x, err)
	for i, path := range paths {
		paths[i] = rig.Quote(path)
	}
	return "read_parquet([" + strings.Join(paths, ", ") + "], hive_partitioning = false)"
}

// wantRows checks that files have a query's columns, and its rows in its order.
func (x *fixture) wantRows(files []*File, query string) {
	x.Helper()
	const numbered = "(SELECT row_number() OVER () AS position, * FROM %s)"
	x.duck.Same(fmt.Sprintf(numbered, x.source(files...)), fmt.Sprintf(numbered, "("+query+")"))
}

// chunks returns the bytes of each of a file's column chunks, by row group and column, such as "0 id".
func (x *fixture) chunks(f *File) map[string]string {
	x.Helper()
	path, err := x.job.Path(x.Context(), f)
	rig.Check(x, err)
	data := x.bytesOf(f)

	chunks := map[string]string{}
	list := x.duck.Text(`SELECT concat_ws(' ', row_group_id, path_in_schema, coalesce(dictionary_page_offset, data_page_offset), total_compressed_size)
		FROM parquet_metadata(%s)`, rig.Quote(path))
	for line := range strings.Lines(list) {
		var group, column string
		var offset, length int
		_, err := fmt.Sscan(line, &group, &column, &offset, &length)
		rig.Check(x, err)
		chunks[group+" "+column] = string(data[offset : offset+length])
	}
	return chunks
}

// wantPartitions checks each file's partition and number of rows, such as "a 3", in any order.
func (x *fixture) wantPartitions(files []*File, definition *schema.Definition, want ...string) {
	x.Helper()
	key := partitioning.KeysOf(definition)[0]
	var got []string
	for _, f := range files {
		got = append(got, fmt.Sprint(key.Format(f.Partition[0].Value), " ", f.Rows))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		x.Errorf("got partitions %q, want %q", got, want)
	}
}

func (x *fixture) wantRefusal(err error, words string) {
	x.Helper()
	if !fault.Invalid.Is(err) || !strings.Contains(err.Error(), words) {
		x.Errorf("got %v, want a refusal that says %q", err, words)
	}
}

// wantNotice checks that the job's only notice has some words, or that it has none if they are empty.
func (x *fixture) wantNotice(words string) {
	x.Helper()
	notices := x.job.Notices()
	if words == "" && len(notices) == 0 {
		return
	}
	if words == "" || len(notices) != 1 || !strings.Contains(notices[0], words) {
		x.Errorf("got notices %q, want %q", notices, words)
	}
}
