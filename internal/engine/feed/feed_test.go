package feed

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

const rowsAGroup = 2048

// shelf holds the table t in memory, and records what is asked of it.
type shelf struct {
	t       *testing.T
	columns []*schema.Column
	files   [][]byte
	// rows is the table's.
	rows int64

	mu   sync.Mutex
	used usage
}

type usage struct {
	listings, listingsWithStats, footers, saves int
	// mostOnDisk is the size of the copies when it was largest.
	mostOnDisk int64
}

// newShelf numbers the rows from 0 in id. The column noise does not compress, so a row group takes about 25 KB.
func newShelf(t *testing.T, files, groupsAFile int) *shelf {
	columns := assert.Must(ddl.ParseColumns("id BIGINT, noise UBIGINT"))
	sh := &shelf{t: t, columns: schema.NewDefinition(columns).Columns}

	duck := rig.NewDuck(t)
	for range files {
		end := sh.rows + int64(groupsAFile*rowsAGroup)
		rows := fmt.Sprintf("SELECT range AS id, hash(range) AS noise FROM range(%d, %d)", sh.rows, end)
		path := duck.Save(filepath.Join(t.TempDir(), "a.parquet"), rows, fmt.Sprint("ROW_GROUP_SIZE ", rowsAGroup))
		sh.files = append(sh.files, assert.Must(os.ReadFile(path)))
		sh.rows = end
	}
	return sh
}

func (sh *shelf) note(change func(*usage)) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	change(&sh.used)
}

func (sh *shelf) eachFile(_ context.Context, withStats bool, visit func(File) error) error {
	sh.note(func(u *usage) {
		u.listings++
		if withStats {
			u.listingsWithStats++
		}
	})

	for _, content := range sh.files {
		if err := visit(sh.file(content)); err != nil {
			return err
		}
	}
	return nil
}

func (sh *shelf) file(content []byte) File {
	file := File{Columns: sh.columns, Size: int64(len(content)), Rows: sh.rows / int64(len(sh.files))}
	file.Footer = func(context.Context) (*footer.Footer, error) {
		sh.note(func(u *usage) { u.footers++ })
		return footer.Read(bytes.NewReader(content), file.Size)
	}
	file.Save = func(_ context.Context, segments []footer.Segment, path string) error {
		var made []byte
		for _, segment := range segments {
			made = append(made, segment.Bytes...)
			if segment.From != nil {
				made = append(made, content[segment.Offset:][:segment.Length]...)
			}
		}
		err := os.WriteFile(path, made, 0o600)
		sh.note(func(u *usage) {
			u.saves++
			u.mostOnDisk = max(u.mostOnDisk, sizeOf(filepath.Dir(path)))
		})
		return err
	}
	return file
}

func sizeOf(dir string) (size int64) {
	for _, entry := range assert.Must(os.ReadDir(dir)) {
		info, err := entry.Info()
		if err != nil { // it has just been deleted
			continue
		}
		size += info.Size()
	}
	return size
}

// needsOf plans a query.
func (sh *shelf) needsOf(dir, query string) (needs *engine.Needs) {
	planner := engine.New(engine.Options{Dirs: []string{dir}, WithoutOptimizers: engine.MisleadingOptimizers})
	defer planner.Close()

	assert.NoError(sh.t, planner.With(sh.t.Context(), func(s *engine.Session) error {
		assert.NoError(sh.t, s.Exec("CREATE TABLE t "+engine.ColumnsSQL(sh.columns)))
		all, err := s.Needs(query, func([3]string) []*schema.Column { return sh.columns })
		needs = all[[3]string{engine.DefaultDatabase, "main", "t"}]
		return err
	}))
	return needs
}

// expect checks the only column of a query's rows, and returns what it took.
func (sh *shelf) expect(room int64, query, want string) usage {
	t := sh.t
	t.Helper()
	sh.used = usage{}
	dir := assert.Must(scratch.New(t.TempDir()))
	defer dir.Close()
	table := Table{Name: "t", Columns: sh.columns, Rows: sh.rows, Needs: sh.needsOf(dir.Path, query), EachFile: sh.eachFile}

	e := engine.New(engine.Options{Dirs: []string{dir.Path}, Memory: 256 << 20})
	defer e.Close()
	var rows []string
	assert.NoError(t, e.With(t.Context(), func(s *engine.Session) error {
		assert.NoError(t, s.Exec("SET GLOBAL threads = 4"))
		queries, err := Queries(t.Context(), s, []Table{table}, Options{Dir: dir, Room: room, Memory: 64 << 20})
		assert.NoError(t, err)
		assert.NoError(t, s.Exec("CREATE VIEW t AS "+queries[0]))

		rows, err = s.Strings(query)
		return err
	}))

	assert.Equal(t, query, strings.Join(rows, " "), want)
	return sh.used
}

const plenty = 1 << 30

func TestNoQueryTakesMoreThanItsRoom(t *testing.T) {
	const room = 400 << 10

	// Each is six times the room.
	for name, sh := range map[string]*shelf{"many files": newShelf(t, 25, 4), "one file": newShelf(t, 1, 100)} {
		for query, want := range map[string]string{
			"SELECT count(*) FROM t WHERE noise = hash(id)":                                         "204800",
			"SELECT count(*) FROM t a JOIN t b ON a.noise = hash(b.id + 1)":                         "204799",
			"SELECT id FROM t WHERE noise IN (hash(204799::BIGINT), hash(7::BIGINT)) LIMIT 3":       "7 204799",
			"SELECT id FROM t ORDER BY noise = hash(id), id DESC LIMIT 1":                           "204799",
			"SELECT max(n - id) FROM (SELECT *, row_number() OVER () AS n FROM t WHERE noise <> 1)": "1",

			"WITH RECURSIVE r(n) AS (SELECT 0::BIGINT UNION ALL SELECT id + 100000 FROM t, r WHERE noise = hash(n)) FROM r": "0 100000 200000 300000",
		} {
			if used := sh.expect(room, query, want); used.mostOnDisk > room {
				t.Errorf("with %s, %s took %d bytes", name, query, used.mostOnDisk)
			}
		}
	}
}

func TestRowGroupsThatAreLargerThanTheRoom(t *testing.T) {
	newShelf(t, 2, 3).expect(1, "SELECT count(*) FROM t WHERE noise = hash(id)", "12288")
}

func TestATableThatFitsIsCopiedOnceForAllItsScans(t *testing.T) {
	used := newShelf(t, 3, 2).expect(plenty, "SELECT count(*) FROM t a JOIN t b ON a.noise = hash(b.id + 1)", "12287")
	assert.Equal(t, "the copies", used.saves, 3)
}

func TestALimitTakesOnePieceAndNoStats(t *testing.T) {
	used := newShelf(t, 10, 1).expect(plenty, "SELECT id + (SELECT count(*) FROM t) FROM t LIMIT 3", "20480 20481 20482")
	used.mostOnDisk = 0
	assert.Equal(t, "what it took", used, usage{listings: 1, footers: 1, saves: 1})
}

func TestRowGroupsThatCannotMatchAreNotCopied(t *testing.T) {
	sh := newShelf(t, 10, 4)
	for _, query := range []string{"SELECT id FROM t WHERE id = 80000", "SELECT id FROM t WHERE id = 80000 LIMIT 1"} {
		used := sh.expect(plenty, query, "80000")
		if used.saves != 1 || used.mostOnDisk > 12<<10 || used.listingsWithStats == 0 {
			t.Errorf("%s took %+v", query, used)
		}
	}
}

// To go through so many rows would outlast the test.
func TestCountingTakesNoFileAndGoesThroughNoRows(t *testing.T) {
	sh := newShelf(t, 0, 0)
	sh.rows = 1_000_000_000_007
	assert.Equal(t, "what it took", sh.expect(plenty, "SELECT count(*) FROM t", "1000000000007"), usage{})
}

func TestAReaderThatIsKeptWaitingGetsItsPiece(t *testing.T) {
	w := newWindow(t.Context(), 10, false)
	assert.NoError(t, w.admitPiece(t.Context(), 0, 10))

	served := w.ask(1)
	defer served()
	assert.NoError(t, w.admitPiece(t.Context(), 1, 10))
}

func TestALostFooterEndsTheReadingOfFooters(t *testing.T) {
	sh := newShelf(t, 1, 1)
	sh.files = slices.Repeat(sh.files, 1000)
	sh.files[0] = []byte("not Parquet")
	dir := assert.Must(scratch.New(t.TempDir()))
	defer dir.Close()

	table := Table{Name: "t", Columns: sh.columns, Needs: sh.needsOf(dir.Path, "SELECT sum(id) FROM t"), EachFile: sh.eachFile}
	p := startPass(t.Context(), &input{Table: table, options: Options{Dir: dir, Memory: 64 << 20}}, table.Needs.Columns, plenty)
	p.workers.Wait()

	if sh.used.footers > 2*atOnce {
		t.Errorf("%d footers were read", sh.used.footers)
	}
}
