package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
)

func TestOnlyTheGivenFoldersCanBeUsed(t *testing.T) {
	parent := t.TempDir()
	own := filepath.Join(parent, "own [1]")
	other := own + " and more"
	for _, dir := range []string{own, other} {
		assert.NoError(t, os.Mkdir(dir, 0o700))
		assert.NoError(t, os.WriteFile(dir+"/a.csv", []byte("n\nseven\n"), 0o600))
	}
	e := New(Options{Dirs: []string{own}})
	defer e.Close()

	assert.NoError(t, e.With(t.Context(), func(s *Session) error {
		assert.NoError(t, s.Spool("SELECT 'seven' AS n", own+"/a.parquet"))
		wantRows(t, s, "FROM "+ReadSQL([]string{own + "/a.parquet"}), "seven")

		for _, statement := range []string{
			"FROM read_csv(" + names.Literal(names.Glob(other)+"/a.csv") + ")",
			"FROM read_text(" + names.Literal(names.Glob(own+"/../"+filepath.Base(other))+"/a.csv") + ")",
			"FROM glob(" + names.Literal(parent+"/*") + ")",
			"COPY (SELECT 1) TO " + names.Literal(other+"/b.csv"),
			"ATTACH " + names.Literal(other+"/b.db"),
		} {
			if err := s.Exec(statement); err == nil || !strings.Contains(err.Error(), "Permission Error") {
				t.Errorf("%s gave %v", statement, err)
			}
		}
		return nil
	}))

	left, err := os.ReadDir(other)
	assert.NoError(t, err)
	if len(left) != 1 {
		t.Errorf("the other folder has %v", left)
	}
}

func TestNoExtensionCanBeLoaded(t *testing.T) {
	inSession(t, func(s *Session, dir string) {
		path := dir + "/made_up.duckdb_extension"
		assert.NoError(t, os.WriteFile(path, nil, 0o600))
		wantRefusal(t, s.Exec("LOAD "+names.Literal(path)), "Permission Error")

		for _, setting := range []string{"autoinstall_known_extensions", "autoload_known_extensions", "allow_community_extensions"} {
			wantRows(t, s, "SELECT current_setting('"+setting+"')::VARCHAR", "false")
		}
	})
}

func TestSettingsAreLocked(t *testing.T) {
	inSession(t, func(s *Session, _ string) {
		for _, statement := range []string{
			"SET enable_external_access = true",
			"SET lock_configuration = false",
			"SET memory_limit = '1TB'",
			"SET autoload_known_extensions = true",
			"RESET allowed_directories",
			"SET TimeZone = 'Asia/Tokyo'",
		} {
			wantRefusal(t, s.Exec(statement), "locked")
		}
		wantRows(t, s, "SELECT TIMESTAMPTZ '2024-01-01 09:00:00+09'::VARCHAR", "2024-01-01 00:00:00+00")
	})
}
