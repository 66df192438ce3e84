package reshape

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/rig"
)

// inMemory is an Original.
type inMemory []byte

func (m inMemory) Read(_ context.Context, offset, length int64) ([][]byte, error) {
	return [][]byte{m[offset : offset+length]}, nil
}

func (m inMemory) Copy(_ context.Context, out io.WriterAt, to, offset, length int64) error {
	_, err := out.WriteAt(m[offset:offset+length], to)
	return err
}

// newJob is for a file of a query's rows, whose columns fill those that have the same place in a list.
func newJob(t *testing.T, duck *rig.Duck, query, columns string) Job {
	data, err := os.ReadFile(duck.Save(filepath.Join(t.TempDir(), "in.parquet"), query, "ROW_GROUP_SIZE 2048"))
	rig.Check(t, err)
	parsed, err := footer.Read(bytes.NewReader(data), int64(len(data)))
	rig.Check(t, err)
	wanted, err := ddl.ParseColumns(columns)
	rig.Check(t, err)

	return Job{
		Original: inMemory(data),
		Footer:   parsed,
		From:     schema.NewDefinition(parsed.Columns).Columns,
		To:       schema.NewDefinition(wanted).Columns,
	}
}

func newReshaper(t *testing.T) *Reshaper {
	reshaper := New(256 << 20)
	t.Cleanup(reshaper.Close)
	return reshaper
}

// save reads a file in ranges that cut across its segments, and returns SQL for the copy.
func save(t *testing.T, file *File) string {
	const step = 1021
	var data []byte
	for offset := int64(0); offset < file.Size(); offset += step {
		parts, err := file.Read(t.Context(), offset, step)
		rig.Check(t, err)
		data = append(data, slices.Concat(parts...)...)
	}
	path := filepath.Join(t.TempDir(), "out.parquet")
	rig.Check(t, os.WriteFile(path, data, 0o600))
	return rig.Parquet(path)
}

func TestAValueComesThroughExactlyOrNotAtAll(t *testing.T) {
	duck := rig.NewDuck(t)
	reshaper := newReshaper(t)
	const misfit = ""
	for _, c := range []struct{ value, kind, want string }{
		{"7::INT", "BIGINT", "7"},
		{"7::BIGINT", "INT", "7"},
		{"5000000000", "INT", misfit},
		{"-1", "UINTEGER", misfit},
		{"1.5::DOUBLE", "INT", misfit},
		{"0.1::DOUBLE", "FLOAT", misfit},
		{"'nan'::DOUBLE", "FLOAT", "nan"},
		{"1.25::DECIMAL(20,4)", "DECIMAL(6,2)", "1.25"},
		{"1.255::DECIMAL(20,4)", "DECIMAL(6,2)", misfit},
		{"7", "VARCHAR", "7"},
		{"'1.5'", "DECIMAL(6,2)", "1.50"},
		{"'1.5'", "INT", misfit},
		{"'seven'", "INT", misfit},
		{"'2026-01-02'", "DATE", "2026-01-02"},
		{"'2026-01-02 10:00:00'", "DATE", misfit},
		{"TIMESTAMP '2026-01-02 10:00:00.000001'", "TIMESTAMP_MS", misfit},
		{"TIMESTAMP '2026-01-02 10:00:00.5'", "TIMESTAMP_S", misfit},
		{"DATE '2026-01-02'", "INT", misfit},
		{"NULL::DATE", "INT", "NULL"},
		{"7", "INT[]", misfit},
		{"NULL::INT", "STRUCT(a INT)", "NULL"},
		{"[7]", "INT", misfit},
		{"[[1, NULL], NULL]", "TINYINT[][]", "[[1, NULL], NULL]"},
		{"[[1, 300]]", "TINYINT[][]", misfit},
		{"MAP {1: 2}", "MAP(TINYINT, TINYINT)", "{1=2}"},
		{"MAP {300: 2}", "MAP(TINYINT, TINYINT)", misfit},
		{"MAP {1: 300}", "MAP(TINYINT, TINYINT)", misfit},
		{"{a: 1, b: 300}", "STRUCT(a TINYINT)", "{'a': 1}"},
		{"{a: 1, b: 300}", "STRUCT(a TINYINT, b TINYINT)", misfit},
		{"{a: 1}", "STRUCT(z INT, b DATE)", "{'z': 1, 'b': NULL}"},
	} {
		t.Run(c.value+" as "+c.kind, func(t *testing.T) {
			file, err := reshaper.Reshape(t.Context(), newJob(t, duck, "SELECT "+c.value+" AS v", "v "+c.kind))
			if c.want == misfit {
				if !fault.Invalid.Is(err) || !strings.Contains(err.Error(), "cannot hold exactly") {
					t.Errorf("got %v", err)
				}
				return
			}
			rig.Check(t, err)
			if got := duck.Text("FROM %s", save(t, file)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAFooterEditStartsNoEngine(t *testing.T) {
	duck := rig.NewDuck(t)
	reshaper := newReshaper(t)
	job := newJob(t, duck, "SELECT range::SMALLINT AS a, {x: 1, y: 2} AS s FROM range(5000)", "renamed INT, s STRUCT(z INT), added VARCHAR")
	job.To[2].Id = 99
	job.To[2].InitialDefault = new("old")

	file, err := reshaper.Reshape(t.Context(), job)
	rig.Check(t, err)
	duck.Same(save(t, file), "(SELECT range::INT AS renamed, {z: 1} AS s, 'old' AS added FROM range(5000))")
	if reshaper.engine != nil {
		t.Error("it started the engine")
	}
}

func TestMisfitsAreLeftOutOfEveryColumn(t *testing.T) {
	duck := rig.NewDuck(t)
	reshaper := newReshaper(t)
	for _, first := range []string{"0", "30000", "40000"} { // so that some row groups lose no rows, some, or all
		rows := "SELECT range AS id, md5(range::VARCHAR) || md5((-range)::VARCHAR) AS note FROM range(" + first + ", 45000)"
		job := newJob(t, duck, rows, "id SMALLINT, note VARCHAR, added INT")
		job.OmitMisfits = true

		file, err := reshaper.Reshape(t.Context(), job)
		rig.Check(t, err)
		duck.Same(save(t, file), "(SELECT id::SMALLINT AS id, note, NULL::INT AS added FROM ("+rows+") WHERE id < 32768)")
	}
}

func TestADamagedPageLeaksNoTemporaryPath(t *testing.T) {
	duck := rig.NewDuck(t)
	reshaper := newReshaper(t)
	job := newJob(t, duck, "SELECT hash(range) % 1000000 AS id FROM range(2000)", "id DOUBLE")
	clear(job.Original.(inMemory)[25:60])

	_, err := reshaper.Reshape(t.Context(), job)
	if err == nil || strings.Contains(err.Error(), reshaper.scratch.Path) {
		t.Errorf("got %v", err)
	}
}

func TestLargeConversionsMoveToTheDiskAndGiveTheSameBytes(t *testing.T) {
	duck := rig.NewDuck(t)
	const rows = "SELECT range AS id, md5(range::VARCHAR) || sha256(range::VARCHAR) AS note FROM range(30000)"

	var copies [][]byte
	for range 2 {
		file, err := newReshaper(t).Reshape(t.Context(), newJob(t, duck, rows, "id BIGINT, note BLOB"))
		rig.Check(t, err)
		if memory, disk := file.Footprint(); memory > mostHeld || disk <= mostHeld {
			t.Errorf("it holds %d bytes of memory and %d of disk", memory, disk)
		}
		duck.Same(save(t, file), "(SELECT id, note::BLOB AS note FROM ("+rows+"))")

		parts, err := file.Read(t.Context(), 0, file.Size())
		rig.Check(t, err)
		copies = append(copies, slices.Concat(parts...))
	}

	if !bytes.Equal(copies[0], copies[1]) {
		t.Error("two reshapers gave different bytes")
	}
}
