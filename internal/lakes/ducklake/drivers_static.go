//go:build !cgo

package ducklake

import (
	"database/sql"

	"github.com/rlfs/rlfs/internal/engine"
)

// openPostgres fails, since a build without the engine reads no DuckLake. That spares it the drivers.
func openPostgres(string) (*sql.DB, error) { return nil, engine.Available() }
