package ducklake

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// catalogCopy is a catalog as a DuckDB file in the scratch folder. It is deleted when its last user lets go of it.
type catalogCopy struct {
	engine *engine.Engine
	path   string
	// original is what messages call the file.
	original string
	// database is the name under which the engine has it.
	database string
	users    atomic.Int64
}

// newCatalogCopy returns one that the caller holds.
func newCatalogCopy(e *engine.Engine, path, original string) *catalogCopy {
	c := &catalogCopy{engine: e, path: path, original: original, database: uuid.NewString()}
	c.hold()
	return c
}

// hold adds a user. The copy must have one already, for as long as the call lasts.
func (c *catalogCopy) hold() { c.users.Add(1) }

func (c *catalogCopy) release(ctx context.Context) {
	if c.users.Add(-1) > 0 {
		return
	}
	detach(ctx, c.engine, c.database)
	removeDatabase(c.path)
}

func detach(ctx context.Context, e *engine.Engine, database string) {
	_ = e.With(context.WithoutCancel(ctx), func(session *engine.Session) error { // it is only a copy
		return session.Exec("DETACH DATABASE IF EXISTS " + names.Identifier(database))
	})
}

// with runs work, which must be safe to repeat, with the copy attached. An engine that has been restarted has lost it.
func (c *catalogCopy) with(ctx context.Context, work func(*engine.Session) error) error {
	return c.engine.With(ctx, func(session *engine.Session) error {
		err := session.Exec("ATTACH IF NOT EXISTS " + names.Literal(c.path) + " AS " + names.Identifier(c.database) + " (TYPE duckdb, READ_ONLY)")
		if err != nil {
			return c.blame(ctx, "DuckDB cannot open it", err)
		}
		return work(session)
	})
}

// blame puts an error of the engine down to the catalog, unless the engine or the machine is the cause.
func (c *catalogCopy) blame(ctx context.Context, what string, err error) error {
	if !lakes.IsFileAtFault(ctx, err) {
		return err
	}
	return fault.Invalid.Errorf("%s: %s", what, strings.NewReplacer(c.path, c.original, c.database, "catalog").Replace(err.Error()))
}
