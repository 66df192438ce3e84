package importer

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

var nothing lakes.Deletes

// numbers is a source with the table t, of one column, from version 0 on.
func numbers(t *testing.T, newest int64) *scripted {
	s := newScripted(t, newest)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered("id INT"))
	return s
}

func (s *scripted) ids(from, to int) *lakes.File {
	return s.file("id INT", fmt.Sprintf("SELECT range::INT AS id FROM range(%d, %d)", from, to))
}

func refused(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got %v, want an error like %s", err, pattern)
	}
}

func TestPiecesComeAndGo(t *testing.T) {
	for _, inPlace := range []bool{false, true} {
		s := numbers(t, 4)
		first := s.ids(0, 3)
		s.piece(0, during(1, 2), first, nothing)
		s.piece(0, during(2, 3), first, lakes.Deletes{Positions: []int64{1, 1}})
		s.piece(0, during(3, 4), first, lakes.Deletes{Positions: []int64{0, 1, 2}})
		s.piece(0, from(4), first, nothing)
		s.piece(0, from(3), s.ids(7, 8), nothing)

		r := newRoot(t, s.duck)
		r.mustImport(s, &api.ImportRequest{InPlace: inPlace})
		r.expect(0, "t")
		r.expect(1, "t(id INTEGER): 0 1 2")
		r.expect(2, "t(id INTEGER): 0 2")
		r.expect(3, "t(id INTEGER): 7")
		r.expect(4, "t(id INTEGER): 0 1 2 7")
	}
}

func TestKeysDeleteEqualRows(t *testing.T) {
	const columns = "id INT, name VARCHAR"
	s := newScripted(t, 2)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered(columns))
	s.define(0, 2, numbered("id INT"))
	file := s.file(columns, "FROM (VALUES (1, 'a'), (2, NULL), (3, 'b'), (4, 'a'), (5, 'c')) AS v(id, name)")
	byName := lakes.Keys{Columns: numbered(columns)[1:], File: s.file(columns, "FROM (VALUES ('a'), (NULL)) AS v(name)")}
	byBoth := lakes.Keys{Columns: numbered(columns), File: s.file(columns, "FROM (VALUES ('b', 3), ('c', 6)) AS v(name, id)")}
	s.piece(0, during(1, 2), file, lakes.Deletes{Keys: []lakes.Keys{byName}})
	s.piece(0, from(2), file, lakes.Deletes{Keys: []lakes.Keys{byName, byBoth}, Positions: []int64{0}})

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})
	r.expect(1, "t(id INTEGER, name VARCHAR): 3,b 5,c")
	r.expect(2, "t(id INTEGER): 5") // by a column that the table has lost
}

func TestColumnsGoByTheirIDs(t *testing.T) {
	s := newScripted(t, 3)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered("a INT, b INT, day DATE"))
	s.define(0, 1, numbered("b INT, a INT, day DATE"))
	s.define(0, 2, numbered("b BIGINT, a INT, day DATE"))
	withDefault := numbered("b BIGINT, a INT, day DATE, note VARCHAR")
	withDefault[3].InitialDefault = new("old")
	s.define(0, 3, withDefault)

	file := s.file("", "SELECT 1 AS a, 2 AS b, 3 AS stranger")
	file.Interpret = func(*footer.Footer, *schema.Definition) (lakes.Reading, error) {
		return lakes.Reading{Mappings: lakes.MapByName(numbered("a INT, b INT")), Constants: map[int64]*string{3: new("2026-01-02")}}, nil
	}
	s.piece(0, from(0), file, nothing)

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})
	r.expect(0, "t(a INTEGER, b INTEGER, day DATE): 1,2,2026-01-02")
	r.expect(1, "t(b INTEGER, a INTEGER, day DATE): 1,2,2026-01-02")
	r.expect(2, "t(b BIGINT, a INTEGER, day DATE): 1,2,2026-01-02")
	r.expect(3, "t(b BIGINT, a INTEGER, day DATE, note VARCHAR): 1,2,2026-01-02,old")
}

func TestTablesSwapNames(t *testing.T) {
	s := newScripted(t, 2)
	s.name(0, during(0, 1), "a")
	s.name(0, during(1, 2), "b")
	s.name(1, during(0, 1), "b")
	s.name(1, from(1), "a")
	for table := range int64(2) {
		s.define(table, 0, numbered("id INT"))
		s.piece(table, from(0), s.ids(int(table), int(table)+1), nothing)
	}

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})
	r.expect(0, "a(id INTEGER): 0; b(id INTEGER): 1")
	r.expect(1, "a(id INTEGER): 1; b(id INTEGER): 0")
	r.expect(2, "a(id INTEGER): 1")
	if got := r.changes(1) + "; " + r.changes(2); got != "rename b +0 -0; rename a +0 -0; drop b +0 -1" {
		t.Errorf("the log has %s", got)
	}
}

func TestALaterRunKeepsWhatItHasAndDropsWhatTheSourceForgot(t *testing.T) {
	s := numbers(t, 1)
	kept := s.ids(0, 1)
	s.piece(0, from(1), kept, nothing)
	s.piece(0, from(1), s.ids(1, 2), nothing)
	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})

	s.newest = 2
	s.pieces = s.pieces[:1]
	s.piece(0, from(1), s.ids(1, 3), nothing) // the source has rewritten its past
	rig.Check(t, os.Remove(kept.Location.String()))
	if response := r.mustImport(s, &api.ImportRequest{}); response.Imported != 1 {
		t.Errorf("the second run gave %v", response)
	}
	r.expect(1, "t(id INTEGER): 0 1")
	r.expect(2, "t(id INTEGER): 0 1 2")
	if got := r.changes(2); got != "import t +1 -1" {
		t.Errorf("the log has %s", got)
	}
}

func TestAnotherHistoryIsRefused(t *testing.T) {
	s := numbers(t, 2)
	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})

	s.newest = 1
	_, err := r.tryImport(s, &api.ImportRequest{})
	refused(t, err, "the root has snapshot 2, and the script's newest is 1")

	s.newest = 3
	s.mark = "another"
	_, err = r.tryImport(s, &api.ImportRequest{})
	refused(t, err, "it is not the script that the root was imported from")
}

func TestBadFilesAreRefused(t *testing.T) {
	for pattern, spoil := range map[string]func(*scripted, *lakes.File){
		"the script's file .* is missing":         func(s *scripted, f *lakes.File) { f.Location = assert.Must(store.Parse(s.dir + "/gone")) },
		"has [0-9]+ bytes, not the 7":             func(_ *scripted, f *lakes.File) { f.Size = 7 },
		"it has 2 rows, not the 3":                func(_ *scripted, f *lakes.File) { f.Rows = 3 },
		"id: it is INTEGER in the file, but DATE": func(s *scripted, _ *lakes.File) { s.define(0, 0, numbered("id DATE")) },
	} {
		s := numbers(t, 1)
		file := s.ids(0, 2)
		spoil(s, file)
		s.piece(0, from(1), file, nothing)

		r := newRoot(t, s.duck)
		_, err := r.tryImport(s, &api.ImportRequest{})
		refused(t, err, pattern)
		if head := r.current().Head.Snapshot; head != -1 {
			t.Errorf("%s: readers see snapshot %d", pattern, head)
		}
	}
}

func TestATableIsLeftOutOnlyWhileItCannotBeShown(t *testing.T) {
	s := numbers(t, 3)
	s.define(0, 1, nil)
	s.define(0, 3, numbered("id INT"))
	s.piece(0, from(0), s.ids(0, 1), nothing)
	s.piece(0, from(2), s.ids(1, 2), nothing)
	refused(t, Check(t.Context(), s, &api.ImportRequest{}), "at snapshot 1, table main.t: its columns are odd; pass ‹skip_unsupported›")

	r := newRoot(t, s.duck)
	response := r.mustImport(s, &api.ImportRequest{SkipUnsupported: true})
	r.expect(0, "t(id INTEGER): 0")
	r.expect(2, "")
	r.expect(3, "t(id INTEGER): 0 1")
	if want := "main.t is left out from snapshot 1, and is back at 3: table main.t: its columns are odd"; !slices.Contains(response.Notices, want) {
		t.Errorf("the notices are %q", response.Notices)
	}
}

// TestRandomHistories imports in runs that stop at random versions, which must make no difference.
func TestRandomHistories(t *testing.T) {
	const versions, files, rowsAFile = 12, 4, 4
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := numbers(t, 0)
		want := make([][]string, versions)
		for i := range files {
			file := s.ids(i*rowsAFile, (i+1)*rowsAFile)
			for begin := random.Int64N(3); begin < versions; {
				life := during(begin, begin+1+random.Int64N(4))
				deleted := random.Perm(rowsAFile)[:random.IntN(rowsAFile+1)]
				var deletes lakes.Deletes
				for row := range rowsAFile {
					if slices.Contains(deleted, row) {
						deletes.Positions = append(deletes.Positions, int64(row))
						continue
					}
					for version := begin; version < min(life.End, versions); version++ {
						want[version] = append(want[version], fmt.Sprint(i*rowsAFile+row))
					}
				}
				s.piece(0, life, file, deletes)
				begin = life.End + random.Int64N(2)
			}
		}

		r := newRoot(t, s.duck)
		for s.newest < versions-1 {
			s.newest = min(s.newest+1+random.Int64N(5), versions-1)
			r.mustImport(s, &api.ImportRequest{InPlace: seed%2 == 0})
		}
		for version, rows := range want {
			if len(rows) == 0 {
				r.expect(int64(version), "t")
				continue
			}
			r.expect(int64(version), "t(id INTEGER): "+strings.Join(rows, " "))
		}
	}
}
