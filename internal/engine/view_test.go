package engine

import (
	"context"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
)

func TestATemporaryDatabaseGoesEvenIfItsWorkIsGivenUp(t *testing.T) {
	e := New(Options{Dirs: []string{t.TempDir()}, Memory: 256 << 20})
	defer e.Close()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()

	err := e.With(ctx, func(s *Session) error {
		return s.InTemporary(func() error {
			assert.NoError(t, s.DeclareView(names.Table{Schema: "main", Name: "v"}, "SELECT 1", nil))
			giveUp()
			return ctx.Err()
		})
	})
	assert.FailsAs(t, err, context.Canceled, "")

	assert.NoError(t, e.With(t.Context(), func(s *Session) error {
		wantRows(t, s, "SELECT database_name FROM duckdb_databases() WHERE NOT internal", DefaultDatabase)
		wantRows(t, s, "SELECT view_name FROM duckdb_views() WHERE NOT internal")
		return nil
	}))
}
